"""Runs what viewers ask for in onboarding. A sign-in outlives its viewer, whose phone may drop the line."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable

import structlog

from golem.roles import Role
from golem.signin import NewGolem, Progress, Prompt, SignInFailure, SignInOptions, SignInRequest
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.errors import BardoError
from service.base.tasks import Tasks
from service.net.rate_limiter import RateLimiter
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.signin import waiting
from service.signin.enrolment import enrol, look
from service.signin.renewal import Renewal
from service.signin.trials import Trials
from service.signin.waiting import WaitingSignIn

MAX_JOBS_PER_USER = 4
MAX_TRIES_PER_MINUTE = 20
CUT_OFF = "Bardo restarted while this sign-in waited, and it has expired since. Nothing was stored."

log = structlog.get_logger()


class SignInJob:
    def __init__(self) -> None:
        self.progress: Progress = None
        self.task: asyncio.Task[None] | None = None

    def cancel(self) -> None:
        if self.task and self.task.cancel():
            self.progress = SignInFailure("This was given up for a newer try. Start it again.")

    def then(self, ended: Callable[[Progress], object]) -> None:
        assert self.task
        self.task.add_done_callback(lambda _: ended(self.progress))

    async def tell(self, prompt: Prompt) -> None:
        self.progress = prompt


class SignInService:
    """Runs this process's sign-in jobs, token renewals and trial Golems."""

    def __init__(self, core: Core, pool: Pool, rest: RestClient, timing: Timing) -> None:
        self.core, self.rest = core, rest
        self.trials = Trials(core, pool, rest, timing)
        self._renewal = Renewal(core, pool, rest, timing)
        self._tasks = Tasks()
        self._jobs: defaultdict[int, list[SignInJob]] = defaultdict(list)
        self._waiting: dict[int, tuple[SignInRequest, SignInJob]] = {}  # each user's latest
        self._stopping = False
        self._tries = RateLimiter(MAX_TRIES_PER_MINUTE)

    def start(self) -> None:
        self._renewal.start()
        self.trials.start()

    async def stop(self) -> None:
        self._stopping = True
        await self._tasks.stop()
        await self._renewal.stop()
        await self.trials.stop()

    def count_try(self, caller: Caller) -> None:
        """Count a try, or refuse it past the limit: each makes this server dial out or start a process."""
        if not self._tries.allow(caller.user_id, time.monotonic()):
            raise BardoError(f"That is {MAX_TRIES_PER_MINUTE} tries in a minute. Wait a little.")

    def run(self, caller: Caller, work: Callable[[SignInJob], Awaitable[Progress]]) -> SignInJob:
        job = SignInJob()

        async def run_job() -> None:
            try:
                self.count_try(caller)
                self._make_room(caller, job)  # only now: a refused try must cost no waiting sign-in
                job.progress = await work(job)
            except BardoError as error:
                job.progress = SignInFailure(str(error))
            except Exception:
                log.exception("signing in failed", user=caller.name)
                job.progress = SignInFailure("That failed in Bardo. The server's log has the cause.")

        job.task = self._tasks.start(run_job())
        return job

    def enrol(
        self, caller: Caller, request: SignInRequest, resumed: WaitingSignIn | None = None
    ) -> SignInJob:
        core, user_id = self.core, caller.user_id

        def keep(pending: WaitingSignIn) -> None:
            self._waiting[user_id] = (request, job)
            waiting.keep(core, user_id, pending)

        def ended(_: Progress) -> None:
            if self._waiting.get(user_id) == (request, job) and not self._stopping:
                del self._waiting[user_id]
                waiting.forget(core, user_id)

        async def work(job: SignInJob) -> Progress:
            if resumed and resumed.approval.prompt.expires_at <= time.time():
                raise BardoError(CUT_OFF)
            return await enrol(core, self.rest, caller, request, job.tell, keep, resumed)

        job = self.run(caller, work)
        if resumed:
            self._waiting[user_id] = (request, job)
        job.then(ended)
        return job

    def waiting(self, caller: Caller) -> tuple[SignInRequest, SignInJob] | None:
        """The caller's sign-in that waits for approval. One that another process began is taken up here."""
        if caller.user_id not in self._waiting and (kept := waiting.kept(self.core, caller.user_id)):
            self.enrol(caller, kept.request, kept)
        return self._waiting.get(caller.user_id)

    def _make_room(self, caller: Caller, job: SignInJob) -> None:
        jobs = self._jobs[caller.user_id]
        jobs[:] = [*(one for one in jobs if one.task and not one.task.done()), job]
        while len(jobs) > MAX_JOBS_PER_USER:
            jobs.pop(0).cancel()


class ViewerOnboarding:
    """The app's `Onboarder` for one caller."""

    def __init__(self, sign_ins: SignInService, caller: Caller) -> None:
        self._sign_ins, self._caller, self._core = sign_ins, caller, sign_ins.core

    def sign_in_options(self) -> SignInOptions:
        limited = self._core.access.ceiling(self._caller) is not Role.OWNER
        no_adding = (
            "This key is limited, and can't add a Golem. Use one without a limit." if limited else None
        )
        return SignInOptions(
            auth_server=self._core.settings.auth_server,
            no_trial=no_adding or self._sign_ins.trials.refusal(self._caller),
            no_adding=no_adding,
        )

    def address_of(self, golem: GolemKey) -> str | None:
        access = self._core.access
        return access.golems[golem].url if access.role(self._caller, golem) is Role.OWNER else None

    def look(self, golem: NewGolem) -> SignInJob:
        return self._sign_ins.run(
            self._caller, lambda _: look(self._core, self._sign_ins.rest, self._caller, golem)
        )

    def enrol(self, application: SignInRequest) -> SignInJob:
        return self._sign_ins.enrol(self._caller, application)

    def waiting(self) -> tuple[SignInRequest, SignInJob] | None:
        full = self._core.access.ceiling(self._caller) is Role.OWNER
        return self._sign_ins.waiting(self._caller) if full else None

    def try_out(self, scenario: str) -> SignInJob:
        return self._sign_ins.run(self._caller, lambda _: self._sign_ins.trials.begin(self._caller, scenario))
