"""Questions to our own record of a Golem's predictions. A plain Golem's screens rest on these."""

from typing import ClassVar, Final, TypeVar

from golem.oracle.grades import Level
from golem.oracle.ledger import PredictionRecord
from golem.oracle.report import Report
from golem.queries import Query

MAX_RESOLUTIONS: Final = 2000

T = TypeVar("T")


class OracleQuery(Query[T], frozen=True):
    """A query whose answer may change with each prediction that is recorded."""

    log: ClassVar[str] = "predictions"


class OracleCheck(OracleQuery[Report], frozen=True):
    """Accuracy, calibration and residuals."""


class Resolutions(OracleQuery[tuple[PredictionRecord, ...]], frozen=True, kw_only=True):
    """The resolved predictions of the last week, newest first."""

    limit: int = 200
    category: str | None = None
    misses_only: bool = False


class Pulses(OracleQuery[dict[int, int]], frozen=True):
    """For each recent tick that resolved something: 1 if accuracy rose, -1 if it fell, or 0."""


class Complexity(OracleQuery[Level], frozen=True):
    """How much of this Golem's Oracle the user has unlocked."""

    user: str
