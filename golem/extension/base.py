"""What every resource and action has in common, so that one fetcher and one sender serve them all."""

import math
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, cast, get_args
from urllib.parse import quote

import msgspec
from msgspec.structs import asdict, replace

from golem.decoding import BodyError, DecodeRun, convert, parse
from golem.extension.values import Fact, Record
from golem.left_out import Omission
from golem.orders import MAX_TEXT_CHARS, Order
from golem.queries import Query
from golem.roles import Role
from golem.values import Count, Id, words

VERSION = 1
API_ROOT = "/api/v1"
PREFIX = f"{API_ROOT}/x/{VERSION}"
ACTION_DONE = "x.action_done"  # an action may have changed anything
PAGE_ITEMS = 200  # asked for in one request
MAX_PAGED_ITEMS = 20_000  # gathered for one answer

T = TypeVar("T")
Item = TypeVar("Item")


class Resource(Query[T], frozen=True, kw_only=True):
    """A GET. Fields named in `route` fill it in; the others are its query string."""

    route: ClassVar[str]
    screens: ClassVar[tuple[str, ...]] = ()  # those that it feeds
    fresh_seconds: ClassVar[float] = 30.0
    outdated_by: ClassVar[tuple[str, ...]] = ()  # event tags; one that ends in a dot is a whole group
    extended: ClassVar[bool] = True  # False for the routes that a plain Golem has too

    @classmethod
    def body_type(cls) -> Any:
        return _declared_type(cls)

    @classmethod
    def template(cls) -> str:
        return f"{PREFIX}/{cls.route}".rstrip("/") if cls.extended else f"{API_ROOT}/{cls.route}"

    def path(self) -> str:
        """Percent-encoded already: send it as it is."""
        return self.template().format_map({name: _segment(value) for name, value in asdict(self).items()})

    def params(self) -> dict[str, str]:
        return {
            name: str(value)
            for name, value in asdict(self).items()
            if value not in (None, "") and f"{{{name}}}" not in self.route
        }

    def is_outdated_by(self, tag: str) -> bool:
        group = f"{tag.partition('.')[0]}."
        return tag == ACTION_DONE or tag in self.outdated_by or group in self.outdated_by

    def decode(self, raw: bytes | str, reading: DecodeRun | None = None) -> T:
        """Raises only `BodyError`. Pass a `DecodeRun` to correct its times, or to learn what was dropped."""
        body = self.unwrap(parse(raw))
        try:
            return cast(T, convert(body, self.body_type(), reading or DecodeRun()))
        except BodyError as error:
            raise BodyError(f"the body of {self.template()} {error}") from None

    def unwrap(self, body: Any) -> Any:
        return body

    def rest(self, so_far: T) -> Self | None:
        """What to fetch next and `join`, or None when the answer is whole."""
        return None

    def join(self, so_far: T, more: T) -> T:
        return more


class Page(Record, Generic[Item], frozen=True, kw_only=True):
    items: Annotated[tuple[Item, ...], msgspec.Meta(extra={"paged": True})]
    cursor: Id | None = None  # null on the last page
    total: Count | None = None


class Paged(Resource[Page[Item]], frozen=True, kw_only=True):
    """The first `limit` items of a list, newest first, over as many requests as that takes."""

    finite: ClassVar[bool] = False  # not a feed: whoever shows a part of it must say so

    limit: int = PAGE_ITEMS
    cursor: str | None = None

    @classmethod
    def body_type(cls) -> Any:
        return cast(Any, Page)[_declared_type(cls)]

    def params(self) -> dict[str, str]:
        return super().params() | {"limit": str(min(self.limit, PAGE_ITEMS))}

    def unwrap(self, body: Any) -> Any:
        if isinstance(body, dict) and "items" not in body:
            body = body.get(self.route.rpartition("/")[2], body)
        return {"items": body} if isinstance(body, list) else body

    def rest(self, so_far: Page[Item]) -> Self | None:
        wanted = min(self.limit, MAX_PAGED_ITEMS) - len(so_far.items)
        if so_far.cursor is None or wanted <= 0 or not so_far.items:
            return None
        return replace(self, cursor=so_far.cursor, limit=wanted)

    def unread(self, page: Page[Item]) -> Omission | None:
        """What a walk that ended in `page` left behind, unless the asker wanted no more."""
        have, total = len(page.items), page.total
        if page.cursor is None or (have >= self.limit and self.limit < MAX_PAGED_ITEMS and not self.finite):
            return None
        known = total is not None and total > have
        return (
            Omission("items", cut=total - have, sent=total) if total and known else Omission("items", cut=1)
        )

    def join(self, so_far: Page[Item], more: Page[Item]) -> Page[Item]:
        # A list that grew between two requests repeats items; a cursor that brings none ends the walk.
        seen = {getattr(item, "id", item) for item in so_far.items}
        new = tuple(item for item in more.items if getattr(item, "id", item) not in seen)
        items = (so_far.items + new)[:MAX_PAGED_ITEMS]  # its pages may be longer than we asked
        return Page(items=items, cursor=more.cursor if new else None, total=more.total)


class Offer(Record, frozen=True, kw_only=True):
    """What this Golem serves. Any part may be left out."""

    version: Count
    resources: tuple[str, ...] = ()  # routes as they are written here, such as "ticks/{tick}"
    actions: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    software: str = ""
    # Every group of base events that it may ever send, such as "trading". Left out, it may send any.
    groups: tuple[str, ...] | None = None

    def serves(self, resource: "Resource[Any] | type[Resource[Any]]") -> bool:
        return not resource.extended or not resource.route or resource.route in self.resources

    def obeys(self, action: "Action | type[Action]") -> bool:
        return action.kind in self.actions


class Discovery(Resource[Offer], frozen=True, kw_only=True):
    """Says that the Golem speaks the extension, and which parts. A plain Golem answers 404."""

    route = ""
    fresh_seconds = 600.0
    outdated_by = ("lifecycle.booted", "system.extension_registered")


class ActionReply(Record, frozen=True, kw_only=True):
    status: Annotated[str, words("accepted", "queued", "held", "rejected")]
    request_id: str = ""
    reason: str = ""  # why not, or what was done
    result: tuple[Fact, ...] = ()


class Action(Order, frozen=True, kw_only=True):
    """A POST that changes a Golem. It is sent once, and its fields are its body."""

    role = Role.OWNER
    screens: ClassVar[tuple[str, ...]] = ()
    confirmations: ClassVar[int] = 1  # 2 also has the Golem's name typed
    # Format strings over its fields and `golem`. An action whose words vary overrides the method instead.
    summary_text: ClassVar[str]
    effect_text: ClassVar[str]
    steer_text: ClassVar[str | None] = None

    def path(self) -> str:
        return f"{PREFIX}/actions/{self.kind}"

    def body(self, request_id: str) -> dict[str, Any]:
        return {"request_id": request_id, **msgspec.to_builtins(self)}

    def problem(self) -> str | None:
        """Why it must not be sent, if so."""
        for name, value in asdict(self).items():
            if isinstance(value, str) and len(value) > MAX_TEXT_CHARS:
                return f"{name} has {len(value):,} characters; shorten it to {MAX_TEXT_CHARS:,}"
            if isinstance(value, float) and not math.isfinite(value):
                return f"{name} must be a finite number"
        try:
            msgspec.convert(asdict(self), type(self))
        except msgspec.ValidationError as error:
            return str(error)
        return None

    def summary(self) -> str:
        return self.summary_text.format_map(asdict(self))

    def effect(self, golem: str) -> str:
        """One sentence for the confirmation, naming the Golem."""
        return self.effect_text.format(golem=golem, **asdict(self))

    def as_steer(self) -> str | None:
        """The same request in words, for a Golem without the extension; None if words can't do it."""
        return self.steer_text and self.steer_text.format_map(asdict(self))

    @staticmethod
    def decode_reply(raw: bytes | str) -> ActionReply:
        """Raises only `BodyError`."""
        return cast(ActionReply, convert(parse(raw), ActionReply, DecodeRun()))


def _segment(value: object) -> str:
    # Ids come from the Golem. Dots are encoded too, so that none can name another route.
    return quote(str(value), safe="").replace(".", "%2E") or "%20"


@cache
def _declared_type(cls: Any) -> Any:
    return get_args(cls.__orig_bases__[0])[0]
