"""One Golem's creature as it lives on from frame to frame, at one pace."""

import math
from typing import Final

import numpy as np

from app.canvas.canvas import Canvas
from app.canvas.cells import Cells, Glyphs
from app.frames.picture import Figure
from app.spectre import heart, passages
from app.spectre.anatomy import Anatomy, anatomy_of, seed_of
from app.spectre.channels import ChannelBank, Channels
from app.spectre.cues import Ages, Cue, Cues, cues_between
from app.spectre.figure import Drawing
from app.spectre.layout import Size, layout_of
from app.spectre.manner import Manner
from app.spectre.moment import Moment
from app.spectre.passages import Passage
from app.spectre.pose import PHI_PEAK, carried, places_of, pose_of
from app.spectre.signs import Being, Signs, signs_of
from app.spectre.swarm import Swarm
from app.spectre.targets import targets
from app.spectre.tiers import in_tier
from golem.view import GolemKey, GolemView

POSE_SECONDS: Final = 0.1
BRISK_POSE_SECONDS: Final = 1 / 30  # while something quick is happening
MAX_DRAWINGS: Final = 32  # sizes and glyph tiers of one creature
MOMENTUM_PULSE: Final = 0.8
_APPEARING_PACE: Final = 6.0
_QUICK: Final = (Cue.ACTED, Cue.MARKER, Cue.TERRIFIED, Cue.VIOLATION, Cue.CORRECTED)

Shape = tuple[Figure, int, int, Glyphs]


class Presence:
    def __init__(self, key: GolemKey, manner: Manner, row: int, now: float) -> None:
        self.key, self.manner, self.row = key, manner, row
        self.used_at = self.due_at = self._posed_at = now
        self.moment = Moment(Signs(Being.UNKNOWN), Channels(), Ages())
        self._view: GolemView | None = None
        self._started = False
        self._anatomy: Anatomy = anatomy_of(seed_of(key))
        self._pose = pose_of(self.moment)
        self._cues = Cues()
        self._drawings: dict[Shape, Drawing] = {}
        self._settled: dict[Shape, Cells] = {}  # what will not change before the next pose
        self._pulses: dict[Shape, Cells] = {}
        self._dressed: set[Shape] = set()

    def update(self, view: GolemView | None, now: float, bank: ChannelBank, swarm: Swarm) -> None:
        """Take in the latest view, and work out the pose that the next few frames move toward."""
        seconds = min(max(now - self._posed_at, 0), 1) * self.manner.speed
        self._posed_at, self.due_at = now, now + POSE_SECONDS
        before, changed = self.moment, view is not self._view or not self._started
        signs = self._take_in(view, now, bank) if changed else before.signs
        moment = self._moment(signs, bank.read(self.row), now)
        resting = self.manner.still or signs.being is Being.FROZEN or moment.buried
        if resting and signs == before.signs and moment.passage == before.passage and self._started:
            if not (changed and self.manner.still) and moment.buried == before.buried:
                return
        settle = self.manner.still or not self._started
        bearing = carried(moment, math.inf if settle else 0 if resting else seconds)
        self.moment = moment = moment._replace(bearing=bearing, clock=before.clock + seconds * (not resting))
        self._notice_peaks(before.channels, moment.channels, now)
        if not resting and min(moment.ages[cue] for cue in _QUICK) < 0.6:
            self.due_at = now + BRISK_POSE_SECONDS
        self._drive(bank, swarm, resting, settle or moment.buried)
        self._started = True
        self._dressed.clear()
        self._settled.clear()

    def cells(self, shape: Shape, swarm: Swarm) -> Cells:
        if (cells := self._settled.get(shape)) is not None:
            return cells
        figure, width, height, glyphs = shape
        if figure is Figure.PULSE:
            return self._settled.setdefault(shape, self._pulse(shape))
        drawing = self._drawings.get(shape)
        if drawing is None:
            if len(self._drawings) >= MAX_DRAWINGS:
                del self._drawings[next(iter(self._drawings))]
            layout = layout_of(width, height, figure is Figure.RINGED_SPECTRE)
            drawing = self._drawings[shape] = Drawing(self._anatomy, layout, glyphs)
            self._dressed.discard(shape)
        small = drawing.layout.size <= Size.MINI
        if shape not in self._dressed:
            self._dressed.add(shape)
            drawing.dress(self._pose, self.moment)
        if small and self.moment.passage.gathered == 1:
            return self._settled.setdefault(shape, drawing.move(self._anatomy.homes))
        return drawing.move(swarm.places[self.row])

    def _take_in(self, view: GolemView | None, now: float, bank: ChannelBank) -> Signs:
        signs, was = signs_of(view), self.moment.signs.being
        goal = targets(view)
        bank.targets[self.row] = goal
        if was is Being.UNKNOWN or self.manner.still:
            bank.start(self.row, goal)
        if self._started and was is Being.UNKNOWN and signs.being is Being.ALIVE:
            self._cues.fire(Cue.APPEARED, now)
        if view and self._view and was is Being.ALIVE:
            for cue in cues_between(self._view.state, view.state, now):
                self._cues.fire(cue, now)
        anatomy = anatomy_of(seed_of((view and view.state.identity.golem_id) or self.key))
        if anatomy is not self._anatomy:
            self._anatomy = anatomy
            self._drawings.clear()
        self._view = view
        return signs

    def _moment(self, signs: Signs, channels: Channels, now: float) -> Moment:
        still = self.manner.still
        lively = not still and signs.being is not Being.FROZEN
        ages = self._cues.ages(now) if lively else Ages()
        passage, buried = _passage(signs, ages, now, lively)
        flashes = lively and not self.manner.gentle and signs.being is Being.ALIVE
        before = self.moment
        return Moment(signs, channels, ages, before.bearing, passage, before.clock, flashes, still, buried)

    def _notice_peaks(self, before: Channels, after: Channels, now: float) -> None:
        if self._started and before.phi_score <= PHI_PEAK < after.phi_score:
            self._cues.fire(Cue.PHI_PEAK, now)
        if self._started and before.compounding_momentum <= MOMENTUM_PULSE < after.compounding_momentum:
            self._cues.fire(Cue.MOMENTUM, now)

    def _drive(self, bank: ChannelBank, swarm: Swarm, resting: bool, settle: bool) -> None:
        row = self.row
        self._pose = pose = pose_of(self.moment)
        swarm.aims[row] = places_of(self._anatomy, pose, self.moment)
        if settle:
            swarm.start(row, swarm.aims[row])
        if resting:
            swarm.velocities[row] = swarm.stiffness[row] = swarm.kick_chance[row] = bank.heart_rates[row] = 0
            return
        swarm.stiffness[row], swarm.kick[row] = pose.stiffness, pose.kick
        swarm.kick_chance[row] = pose.kick_chance * self.manner.speed
        bank.heart_rates[row] = heart.rate(self.moment) * self.manner.speed

    def _pulse(self, shape: Shape) -> Cells:
        _, width, height, glyphs = shape
        canvas = Canvas(np.zeros((height, width), np.uint64), glyphs)
        heart.draw_pulse(canvas.part(0, 0, None, 1), self.moment)
        cells, last = in_tier(canvas.cells, glyphs), self._pulses.get(shape)
        if last is not None and last.tobytes() == cells.tobytes():
            return last
        if len(self._pulses) >= MAX_DRAWINGS:
            self._pulses.clear()
        self._pulses[shape] = cells
        return cells


def _passage(signs: Signs, ages: Ages, now: float, lively: bool) -> tuple[Passage, bool]:
    """Where it stands in birth or death, and whether only its tombstone is left."""
    if signs.being is Being.UNKNOWN:
        return passages.birth(passages.GATHERING_AT), False
    if signs.being is Being.DEAD:
        since = min(ages[Cue.DIED], now - (signs.died_at or 0)) if lively else math.inf
        if 0 <= since < passages.DEATH_SECONDS:
            return passages.death(since), False
        return passages.grave(since - passages.DEATH_SECONDS if since > 0 else math.inf), True
    since = now - signs.born_at if lively and signs.born_at is not None and now >= signs.born_at else math.inf
    since = min(since, passages.GATHERING_AT + ages[Cue.APPEARED] * _APPEARING_PACE)
    return passages.birth(since) if since < passages.BIRTH_SECONDS else Passage(), False
