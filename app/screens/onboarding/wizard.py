"""The pages that lead to a Golem, as one pane: the way back, the service's job and the way out."""

from collections.abc import Callable, Sequence

from app.canvas.canvas import Canvas
from app.host import BackgroundJob
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene
from app.panes.reader import NOBODY
from app.screens.onboarding.finished import finished_modal
from golem.signin import AddressCheck, Admitted, Progress, Prompt, SignInFailure
from golem.state import Urgency


class Wizard(Pane):
    def __init__(self, title: str, steps: Sequence[str], scene: Scene, *, again: bool = False) -> None:
        self.steps, self.again = steps, again
        self.progress: Progress = None
        self._actions, self._first = scene.actions, scene.golem is NOBODY
        self._modal = Modal.of(title, lambda: self, ModalKind.FULL)
        self._pages: list[Pane] = []
        self._job: BackgroundJob | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def failure(self) -> str | None:
        return self.progress.reason if isinstance(self.progress, SignInFailure) else None

    @property
    def prompt(self) -> Prompt | None:
        progress = self._job.progress if self._job else None
        return progress if isinstance(progress, Prompt) else None

    def begin(self, page: Pane) -> None:
        self.turn_to(page)
        self._actions.open(self._modal)

    def turn_to(self, page: Pane) -> None:
        self.give_up()
        self._pages.append(page)

    def back(self, _: Scene) -> None:
        self.give_up()
        if len(self._pages) > 1:
            self._pages.pop()
        else:
            self._actions.close(self._modal)

    def give_up(self) -> None:
        job, self._job, self.progress = self._job, None, None
        if job:
            job.cancel()

    def send(self, job: BackgroundJob, found: Callable[[AddressCheck], object] | None = None) -> None:
        """Follows a job by callback, since a first Golem closes every modal as it appears."""

        def ended(progress: Progress) -> None:
            if job is not self._job:
                return
            self._job, self.progress = None, progress
            if isinstance(progress, Admitted):
                self._arrive(progress)
            elif isinstance(progress, AddressCheck) and found:
                found(progress)
            elif isinstance(progress, SignInFailure) and not self._actions.is_open(self._modal):
                self._actions.toast(progress.reason, Urgency.HIGH, bad=True)

        self.give_up()
        self._job = job
        job.then(ended)

    def _arrive(self, admitted: Admitted) -> None:
        actions = self._actions
        attending = actions.topmost() is self._modal or (self._first and not actions.is_busy())
        actions.close(self._modal)
        if attending and not self.again:
            actions.select(admitted.key)
            actions.open(finished_modal(admitted, self.steps))
        else:
            done = f"Signed in to {admitted.name}." if self.again else f"{admitted.name} is added."
            urgency = Urgency.HIGH if admitted.caveat else Urgency.NORMAL
            actions.toast(f"{done} {admitted.caveat or ''}".strip(), urgency)

    @property
    def typing(self) -> bool:
        return self._pages[-1].typing

    def _watch(self, scene: Scene) -> None:
        scene.watch("job", lambda: self._job)
        scene.watch("prompt", lambda: self.prompt)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._watch(scene)
        self._pages[-1].draw(canvas, scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        self._watch(scene)
        return (*self._pages[-1].keys(scene), KeyBinding("backspace ctrl+h", "back", self.back))

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return self._pages[-1].press(key, character, scene) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._pages[-1].paste(text, scene)

    def escape(self, scene: Scene) -> bool:
        self.give_up()
        return False
