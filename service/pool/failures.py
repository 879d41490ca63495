"""What a Golem's HTTP status means, in words that name the fix."""

TOKEN_REFUSALS = frozenset({401, 403})
PAYMENT_REQUIRED = 402


def explain_status(status: int) -> str:
    match status:
        case 401:
            return "it rejected the token (401); store a valid one"
        case 403:
            return "the token lacks the right (403); store one that has it"
        case 402:
            return "it asks for payment (402), which Bardo never makes"
        case 404:
            return "it has no such route (404); check the base address"
        case 429:
            return "it asks us to slow down (429)"
        case 503:
            return "it is not ready (503)"
        case _:
            return f"it answered HTTP {status}"
