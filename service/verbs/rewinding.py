"""`--at`: the Golems as they stood at a moment, and the words and fields that say so."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from golem.past import THIN_SECONDS, Moment
from golem.times import format_duration
from golem.view import GolemKey
from service.base.errors import UsageError
from service.fleet.past import moments_of
from service.verbs.call import Call
from service.verbs.times import CallerTime, caller_time


class Rewound(NamedTuple):
    at: float
    moments: Mapping[GolemKey, Moment]
    clock: CallerTime

    @property
    def _ages(self) -> list[float]:
        return [age for moment in self.moments.values() if (age := moment.age) is not None]

    def heading(self) -> str:
        """A first line that nobody can read as the present, with the age of the records."""
        line = f"As at {self.clock.stamp(self.at)}, {format_duration(self.clock.now - self.at)} ago."
        if not (ages := self._ages):
            return f"{line} No record is that old."
        records = "record is" if len(ages) == 1 else "records are up to"
        line += f" The nearest {records} {format_duration(max(ages))} older"
        thinned = any(moment.thinned for moment in self.moments.values())
        return f"{line}: after a week, one is kept every {THIN_SECONDS // 60} min." if thinned else f"{line}."

    def fields(self) -> dict[str, Any]:
        """The moment, and the age of the oldest record."""
        return {"at": self.at} | _age_field(max(self._ages, default=None))

    def fields_of(self, key: GolemKey) -> dict[str, Any]:
        return _age_field(self.moments[key].age)


def _age_field(age: float | None) -> dict[str, Any]:
    return {"record_age_seconds": None if age is None else round(age, 1)}


async def rewound(call: Call, keys: Sequence[GolemKey], text: str) -> Rewound:
    """Read the Golems at the time that `--at` names."""
    clock = await caller_time(call)
    at = clock.moment(text, "--at")
    if at > clock.now:
        raise UsageError(f"--at: {clock.stamp(at)} has not come yet. Give a time that has passed.")
    pool = call.runtime.pool if call.runtime else None
    return Rewound(at, await moments_of(call.core, pool, keys, at), clock)
