"""What a Golem sent and we could not keep. It travels with the answer: unreadable is not absent."""

from msgspec import Struct


class Omission(Struct, frozen=True, omit_defaults=True):
    """All that was lost at one place in a body."""

    path: str  # dotted names without indices: `positions` for its items, `positions.health` for a field
    unreadable: int = 0  # items of the list, or times that the field was bad
    cut: int = 0  # items past a limit
    sent: int | None = None  # the length of the list, if it is one and that is known
    reason: str = ""  # why the first unreadable one was; it completes a sentence about `path`

    def __str__(self) -> str:
        """Describe the omission for the Golem's author."""
        if self.sent is None and not self.cut:
            return f"{self.path} {self.reason}" + (
                f" ({self.unreadable:,} times)" if self.unreadable > 1 else ""
            )
        return f"{self.path}: {_loss(self, 'items')}" + (f"; one {self.reason}" if self.reason else "")


LeftOut = tuple[Omission, ...]


def under(left_out: LeftOut, *paths: str) -> LeftOut:
    """The omissions that bear on `paths`: at one of them, inside it, or of something that holds it."""
    return tuple(
        omission
        for omission in left_out
        if any(
            f"{omission.path}.".startswith(f"{path}.") or path.startswith(f"{omission.path}.")
            for path in paths
        )
    )


def describe(left_out: LeftOut) -> str:
    """Describe omissions, as in "3 of 5,000 positions unreadable". Lost items come before lost fields."""
    lists = [omission for omission in left_out if omission.sent is not None or omission.cut]
    fields = dict.fromkeys(_name(omission) for omission in left_out if omission not in lists)
    losses = [_loss(omission, _name(omission)) for omission in lists]
    return "; ".join([*losses, f"{', '.join(fields)} unreadable"] if fields else losses)


def _name(omission: Omission) -> str:
    return omission.path.rpartition(".")[2].replace("_", " ")


def _loss(omission: Omission, items: str) -> str:
    if omission.sent is None:
        return f"more {items} not read"
    whole = f"of {omission.sent:,} {items}"
    if omission.unreadable and omission.cut:
        return f"{omission.cut:,} {whole} left out, {omission.unreadable:,} unreadable"
    if omission.cut:
        return f"{omission.cut:,} {whole} left out"
    return f"{omission.unreadable:,} {whole} unreadable"
