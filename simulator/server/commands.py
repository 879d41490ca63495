"""Steers and the other documented commands, the same over REST and on the socket."""

from simulator.errors import Refusal
from simulator.model import dying, orders
from simulator.model.golem import Golem
from simulator.model.orders import Reply
from simulator.model.records import Json
from simulator.server.access import Tier, require

TEXT_CHARS = 8000


def _text(body: Json) -> str:
    text = body.get("message", body.get("instruction"))
    if not isinstance(text, str) or not text.strip() or len(text) > TEXT_CHARS:
        raise Refusal("BAD_REQUEST", f"`message` must be text of 1 to {TEXT_CHARS} characters.")
    return text


def _obey(golem: Golem, name: str, body: Json, request_id: str | None) -> Reply:
    match name.lower():
        case "steer":
            return orders.steer(golem, _text(body), str(body.get("priority")).lower() == "urgent", request_id)
        case "followup":
            return orders.follow_up(golem, _text(body), request_id)
        case "wake" | "wakefromdream":
            return orders.wake(golem, request_id)
        case "halt" | "pauseheartbeat":
            return orders.halt(golem, request_id)
        case "resume" | "resumeheartbeat":
            return orders.resume(golem, request_id)
        case "confirm" if body.get("confirmed") is False:
            return orders.cancel(golem, str(body.get("permit_id")), request_id)
        case "killswitch":
            dying.die(golem, "killed")
            return orders.ACCEPTED
    raise Refusal("BAD_REQUEST", f"There is no command {name[:40]!r}.")


def request_id_of(body: Json) -> str | None:
    return None if body.get("request_id") is None else str(body["request_id"])


def obey(golem: Golem, tier: Tier, name: str, body: Json) -> Json:
    require(tier, Tier.WRITE if name.lower() == "killswitch" else Tier.FEEDBACK)
    reply = _obey(golem, name, body, request_id := request_id_of(body))
    if reply.code and reply.code != "DREAMING":  # a dreaming Golem's hold is an answer, not an error
        raise Refusal(reply.code, reply.reason or "")
    return {"request_id": request_id, "status": reply.status, "reason": reply.reason}
