"""The bridge's errors. Each message names the cause and the fix, and holds no secret."""


class BridgeError(Exception):
    """Something that a person is meant to read."""


class SetupError(BridgeError):
    """A wrong config file or argument, which trying again will not mend."""


class Unreachable(BridgeError):
    """freqtrade gave no answer, so what was asked may or may not have happened."""


class Refused(BridgeError):
    """freqtrade answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
