"""The documented error codes."""

STATUSES = {
    "BAD_REQUEST": 400,
    "UNAUTHORIZED": 401,
    "PAYMENT_INVALID": 402,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "STEER_REJECTED": 409,
    "RATE_LIMITED": 429,
    "GOLEM_NOT_READY": 503,
    "GOLEM_DYING": 503,
}


class Refusal(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
