"""`oracle`: our own check of a Golem's predictions."""

import time
from typing import Any

from app import words
from golem.oracle.calibration import wilson
from golem.oracle.grades import THIN_UNDER, Level, bias_of, is_thin
from golem.oracle.moments import Moments
from golem.oracle.report import Report, Scores
from golem.state import Accuracy
from service.history.oracle.reading import OracleReader
from service.history.recorder import Recorder
from service.verbs.call import Call

_COLUMNS = ("category", "resolved", "accuracy", "95% interval", "ece", "ace", "max ce", "bias")


async def oracle(call: Call, golem: str, /) -> None:
    """Check a Golem's predictions: accuracy, calibration and residuals, worked out from its events.

    Parameters
    ----------
    golem
        Its name.
    """
    found = call.core.access.resolve(call.caller, golem)
    if call.runtime is None:
        restored = (await Recorder(call.core.database).restore([found.key])).get(found.key)
        state = restored.state if restored else None
    else:
        await call.runtime.pool.wait_until_known([found.key])
        await call.runtime.pool.flush([found.key])
        view = call.runtime.pool.view(found.key)
        state = view.state if view else None
    reader = OracleReader(call.core.database)
    report, level = await reader.check(found.key), await reader.level(found.key, call.caller.name)
    own = (state.oracle.domains if state else None) or {}
    age = None if report.last_at is None else round(max(time.time() - report.last_at, 0), 1)
    data = {
        "golem": found.name,
        "owner": found.owner,
        "simulated": found.simulated,
        "level": level.name.lower(),
        **_json(report.whole),
        "age_seconds": age,
        "categories": [
            {"name": scores.name, **_json(scores), "reported": _reported(scores, own.get(scores.name))}
            for scores in report.categories
        ],
    }
    name = call.core.access.name_for(call.caller, found.key) + " (simulated)" * found.simulated
    await call.answer(data, "" if call.json else _text(call, name, level, report, own, age))


def _moments(moments: Moments) -> dict[str, Any]:
    return {name: getattr(moments, name) for name in ("count", "mean", "std", "skew", "kurtosis")}


def _json(scores: Scores) -> dict[str, Any]:
    calibration, worst = scores.calibration, scores.calibration.worst
    return {
        "resolved": scores.size,
        "accuracy": scores.accuracy,
        "ece": calibration.ece,
        "accuracy_interval": scores.interval,
        "thin": is_thin(scores.size),
        "with_confidence": calibration.size,
        "ace": calibration.ace,
        "max_error": worst.error if worst else None,
        "max_error_at": worst.stated if worst else None,
        "bins": [
            {
                "stated": one.stated,
                "observed": one.observed,
                "count": one.size,
                "interval": wilson(one.hits, one.size),
            }
            for one in calibration.bins
        ],
        "residuals": _moments(scores.residuals),
        "scaled_residuals": _moments(scores.scaled),
        "bias": bias_of(scores.scaled),
    }


def _reported(scores: Scores, own: Accuracy | None) -> dict[str, Any] | None:
    if own is None:
        return None
    figures = {"accuracy_7d": own.accuracy_7d, "ece": own.calibration_ece, "resolved": own.total_resolved}
    return figures | {"disagrees": scores.disputed(own) != (None, None)}


def _row(scores: Scores) -> list[str | None]:
    calibration, worst = scores.calibration, scores.calibration.worst
    return [
        scores.name or "all",
        f"{scores.size:,}{'*' * is_thin(scores.size)}",
        words.percent(scores.accuracy, 1),
        "-".join(words.percent(end) for end in scores.interval or ()),
        *(words.number(error, 3) for error in (calibration.ece, calibration.ace, worst and worst.error)),
        bias_of(scores.scaled),
    ]


def _text(
    call: Call, name: str, level: Level, report: Report, own: dict[str, Accuracy], age: float | None
) -> str:
    if not report.categories:
        return f"{name} has resolved no predictions that we heard. Your level is {level.name.lower()}."
    lines = [
        f"{name}: last resolved {words.duration(age)} ago. Your level is {level.name.lower()}.",
        call.table(_COLUMNS, [_row(scores) for scores in (*report.categories, report.whole)], _COLUMNS[1:-1]),
    ]
    if any(is_thin(scores.size) for scores in report.categories):
        lines.append(f"* Fewer than {THIN_UNDER} samples.")
    for scores in report.categories:
        accuracy, ece = scores.disputed(own.get(scores.name))
        if accuracy is not None:
            ours = words.percent(scores.week.accuracy)
            lines.append(f"{scores.name}: it says {accuracy:.0%} accurate this week; we count {ours}.")
        if ece is not None:
            lines.append(f"{scores.name}: it says ECE {ece:.3f}; we find {words.number(scores.week.ece, 3)}.")
    return "\n".join(lines)
