"""What a check reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class CheckResult:
    check: str
    verdict: Literal["ok", "warn", "fail"]
    detail: str  # unless all is well, it ends with the fix
