"""One Golem's creature as it lives on from frame to frame, at one pace."""

import math
import sys
from dataclasses import dataclass
from typing import Final

from app.canvas.cells import Glyphs
from app.spectre import birth_death, heart
from app.spectre.anatomy import Anatomy, anatomy_of, seed_of
from app.spectre.birth_death import LifeProgress
from app.spectre.channels import ChannelBank, Channels
from app.spectre.cues import Ages, Cue, Cues, cues_between
from app.spectre.draw_options import DrawOptions
from app.spectre.draw_state import DrawState
from app.spectre.emotions import Emotion, Strength
from app.spectre.face import Face, face_of
from app.spectre.figure import SpectreDrawing
from app.spectre.layout import SpectreSize, layout_of
from app.spectre.life_signs import Being, LifeSigns, signs_of
from app.spectre.pose import PHI_PEAK, Pose, carried, places_of, pose_of
from app.spectre.springs import DotSprings
from app.spectre.sprite_cells import SpriteCells
from app.spectre.targets import targets
from golem.coherence import clamp
from golem.view import GolemKey, GolemView

# Seconds between poses: at rest; while the face flickers or talks; and in a flash.
CALM: Final = 0.195
LIVELY: Final = 0.095
BRISK: Final = 0.03
MAX_DRAWINGS: Final = 32  # sizes and glyph tiers of one creature
UNSEEN_SECONDS: Final = 15.0  # a drawing that nobody shows for this long goes, within as long again
MOMENTUM_PULSE: Final = 0.8
_APPEARING_PACE: Final = 5.0  # a Golem heard from at last takes shape like a newborn, but faster
_QUICK: Final = (Cue.ACTED, Cue.MARKER, Cue.TERRIFIED, Cue.VIOLATION, Cue.CORRECTED)

Shape = tuple[bool, int, int, Glyphs]  # ringed, width, height


@dataclass(slots=True)
class _Posed:
    """A pose, and the frames in which it holds."""

    pose: Pose
    face: Face
    state: DrawState
    resting: bool
    first: int
    end: int = sys.maxsize


@dataclass(slots=True)
class _Drawn:
    """A drawing, and how far it has come."""

    drawing: SpectreDrawing
    posed: _Posed | None = None
    frame: int = -1
    asked_in: int = -1  # the last frame of the batch in which a viewer asked for it


class SpectreAnimation:
    def __init__(self, key: GolemKey, options: DrawOptions, row: int, now: float) -> None:
        self.key, self.options, self.row = key, options, row
        self.used_at = self.due_at = self._posed_at = self._tidied_at = now
        self.state = DrawState(LifeSigns(Being.UNKNOWN), Channels(), Ages())
        self._view: GolemView | None = None
        self._tidied_in = 0  # the frame
        self._started = False
        self._anatomy: Anatomy = anatomy_of(seed_of(key))
        self._poses: list[_Posed] = []  # those that held in the latest batch of frames
        self._cues = Cues()
        self._drawings: dict[Shape, _Drawn] = {}
        self._pulses: dict[Shape, SpriteCells] = {}

    def is_due(self, view: GolemView | None, now: float) -> bool:
        # A wall clock that was set back must not hold the creature still until it catches up.
        waited = now - self._posed_at
        return now >= self.due_at or waited < 0 or (view is not self._view and waited >= LIVELY)

    def update(self, view: GolemView | None, now: float, bank: ChannelBank, springs: DotSprings) -> None:
        """Take in the latest view, and work out the pose that the next few frames move toward."""
        seconds = clamp(now - self._posed_at) * self.options.speed
        self._posed_at, self.due_at = now, now + CALM
        before, changed = self.state, view is not self._view or not self._started
        signs = self._take_in(view, now, bank) if changed else before.signs
        state = self._moment(signs, bank.read(self.row), now)
        resting = self.options.still or signs.being is Being.FROZEN or state.buried
        if resting and not changed and self._poses[-1].resting and state.life == before.life:
            return
        settle = self.options.still or not self._started
        bearing = carried(state, math.inf if settle else 0 if resting else seconds)
        self.state = state._replace(bearing=bearing, clock=before.clock + (0 if resting else seconds))
        self._notice_peaks(before.channels, state.channels, now)
        pose = pose_of(self.state)
        self._add_pose(pose, resting, springs)
        self._drive(pose, bank, springs, settle or state.buried)
        # A new view moves the fast channels, so the next pose comes sooner.
        self.due_at = now + min(_interval(self.state), LIVELY if changed else CALM)
        self._started = True
        self._drop_unseen(now, springs.frame)
        self._pulses.clear()

    def cells(self, shape: Shape, springs: DotSprings) -> SpriteCells:
        """One shape's cells, with their changes in the latest batch."""
        drawn = self._drawings.get(shape) or self._new_drawing(shape)
        drawn.asked_in = springs.frame
        if drawn.frame != springs.frame:
            self.draw(shape, springs)
        return drawn.drawing.shown

    def shapes_asked_in(self, frame: int) -> list[Shape]:
        """Those whose cells were last asked for in the batch that ended with this frame."""
        return [shape for shape, drawn in self._drawings.items() if drawn.asked_in == frame]

    def draw(self, shape: Shape, springs: DotSprings) -> None:
        """Take a shape's drawing through the latest batch, unless it has been."""
        if (drawn := self._drawings.get(shape)) is None or drawn.frame == springs.frame:
            return
        drawing, drawn.frame, first = drawn.drawing, springs.frame, springs.first_frame
        for posed in self._poses:
            if posed.end <= first:
                continue
            start = max(posed.first, first)
            small = drawing.layout.size <= SpectreSize.MINI and posed.state.life.gathered == 1
            if posed is not drawn.posed:
                drawn.posed = posed
                drawing.set_pose(posed.pose, posed.face, posed.state, at_once=posed.resting)
            elif small or posed.resting:
                continue
            path = springs.paths[self.row, start - first : posed.end - first]
            drawing.move(self._anatomy.homes[None] if small else path, start)

    def pulse(self, shape: Shape) -> SpriteCells:
        if (cells := self._pulses.get(shape)) is None:
            cells = self._pulses[shape] = heart.pulse(self.state, *shape[1:])
        return cells

    def _add_pose(self, pose: Pose, resting: bool, springs: DotSprings) -> None:
        """Have a pose hold from the next frame on, or the first one from the start."""
        first = springs.frame + 1 if self._poses else 0
        if self._poses:
            self._poses[-1].end = first
        self._poses = [posed for posed in self._poses if posed.end > springs.first_frame]
        self._poses.append(_Posed(pose, face_of(self.state), self.state, resting, first))

    def _new_drawing(self, shape: Shape) -> _Drawn:
        ringed, width, height, glyphs = shape
        drawing = SpectreDrawing(self._anatomy, layout_of(width, height, ringed), glyphs)
        if len(self._drawings) >= MAX_DRAWINGS:
            del self._drawings[next(iter(self._drawings))]
        drawn = self._drawings[shape] = _Drawn(drawing)
        return drawn

    def _drop_unseen(self, now: float, frame: int) -> None:
        """Drop drawings that are no longer shown, or one would be kept for every size that it ever had."""
        if abs(now - self._tidied_at) > UNSEEN_SECONDS:
            for shape in [
                shape for shape, drawn in self._drawings.items() if drawn.asked_in < self._tidied_in
            ]:
                del self._drawings[shape]
            self._tidied_at, self._tidied_in = now, frame

    def _take_in(self, view: GolemView | None, now: float, bank: ChannelBank) -> LifeSigns:
        signs, was = signs_of(view), self.state.signs.being
        goal = targets(view)
        bank.aim(self.row, goal)
        if was is Being.UNKNOWN or self.options.still:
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

    def _moment(self, signs: LifeSigns, channels: Channels, now: float) -> DrawState:
        still = self.options.still
        lively = not still and signs.being is not Being.FROZEN
        ages = self._cues.ages(now) if lively else Ages()
        life, buried = _life_progress(signs, ages, now, lively)
        flashes = lively and not self.options.gentle and signs.being is Being.ALIVE
        before = self.state
        return DrawState(signs, channels, ages, before.bearing, life, before.clock, flashes, still, buried)

    def _notice_peaks(self, before: Channels, after: Channels, now: float) -> None:
        if self._started and before.phi_score <= PHI_PEAK < after.phi_score:
            self._cues.fire(Cue.PHI_PEAK, now)
        if self._started and before.compounding_momentum <= MOMENTUM_PULSE < after.compounding_momentum:
            self._cues.fire(Cue.MOMENTUM, now)

    def _drive(self, pose: Pose, bank: ChannelBank, springs: DotSprings, settle: bool) -> None:
        row = self.row
        springs.aims[row] = places_of(self._anatomy, pose, self.state)
        if settle:
            springs.start(row, springs.aims[row])
        if self._poses[-1].resting:
            springs.velocities[row] = springs.stiffness[row] = springs.kick_chance[row] = 0
            bank.set_heart(row, 0)
            return
        springs.stiffness[row], springs.kick[row] = pose.stiffness, pose.kick
        springs.kick_chance[row] = pose.kick_chance * self.options.speed
        rate = heart.rate(self.state) * self.options.speed
        bank.set_heart(row, rate, from_start=self.state.signs.tick_seconds is not None and not rate)


def _interval(state: DrawState) -> float:
    if not state.flashes:
        return CALM
    ages, channels = state.ages, state.channels
    latest = min(ages.values(), default=math.inf)
    if latest < 0.7 and min(ages[cue] for cue in _QUICK) < 0.7:
        return BRISK
    restless = channels.mouth_alpha > 0.1 or channels.surprise_rate > 0.25 or channels.arousal > 0.6
    eager = state.signs.emotion is Emotion.ANTICIPATION and state.signs.strength > Strength.MILD
    return LIVELY if latest < 1.2 or restless or eager or state.life.shroud < 1 else CALM


def _life_progress(signs: LifeSigns, ages: Ages, now: float, lively: bool) -> tuple[LifeProgress, bool]:
    """Where it stands in birth or death, and whether only its tombstone is left."""
    if signs.being is Being.UNKNOWN:
        return birth_death.birth(birth_death.GATHERING_AT), False
    if signs.being is Being.DEAD:
        since = min(ages[Cue.DIED], now - (signs.died_at or 0)) if lively else math.inf
        if 0 <= since < birth_death.DEATH_SECONDS:
            return birth_death.death(since), False
        return birth_death.grave(since - birth_death.DEATH_SECONDS if since > 0 else math.inf), True
    since = now - signs.born_at if lively and signs.born_at is not None and now >= signs.born_at else math.inf
    since = min(since, birth_death.GATHERING_AT + ages[Cue.APPEARED] * _APPEARING_PACE)
    return birth_death.birth(since) if since < birth_death.BIRTH_SECONDS else LifeProgress(), False
