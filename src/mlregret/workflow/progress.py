"""How far a run is, and how long it has left."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mlregret.core.errors import InputError
from mlregret.storage.archives import read_header
from mlregret.workflow.display import duration
from mlregret.workflow.forecast import megabytes, seconds_per_fold
from mlregret.workflow.memory import memory_warning
from mlregret.workflow.messages import Message
from mlregret.workflow.plan import Plan
from mlregret.workflow.snakemake_adapter import PlannedJob

#: A data set whose fits take longer is announced, and its results are shown as they come.
LONG_S = 30


@dataclass
class Activity:
    """One piece of work under way."""

    about: str
    started: float = field(default_factory=time.monotonic)
    stage: Message | None = None
    step: Message | None = None
    stage_started: float = 0.0
    #: The time and the share of the step's first report, and the time of its last.
    step_started: float = 0.0
    first_share: float = 0.0
    step_heard: float = 0.0

    def hear(self, message: Message) -> None:
        if message.kind == "stage":
            self.stage = message
            self.step = None
            self.stage_started = time.monotonic()
        elif message.kind == "progress":
            if not self.step or self.step.text != message.text or message.share < self.step.share:
                self.step_started = time.monotonic()
                self.first_share = message.share
            self.step = message
            self.step_heard = time.monotonic()

    def __str__(self) -> str:
        step = self.step and f"{self.step.text} {self.step.share:.0%}"
        return ", ".join(filter(None, [self.about, self.stage and self.stage.text, step]))

    def seconds_left(self, forecast: float) -> float:
        elapsed = time.monotonic() - self.started
        if self.stage and self.stage.share:
            forecast = (self.stage_started - self.started) / self.stage.share
        step_left = 0.0
        if self.step and self.step.share > self.first_share:
            pace = (self.step_heard - self.step_started) / (self.step.share - self.first_share)
            step_left = pace * (1 - self.step.share) - (time.monotonic() - self.step_heard)
        return max(forecast - elapsed, step_left, elapsed / 10)


class Progress:
    """The state of a run's jobs. On a cluster's node it has none."""

    def __init__(
        self, plan: Plan, jobs: Sequence[PlannedJob] = (), cores: int = 1, is_local: bool = True
    ) -> None:
        self._plan = plan
        self._jobs = jobs
        self._cores = cores
        self._is_local = is_local
        self._started = time.monotonic()
        self._descriptions: dict[str, dict[str, Any]] = {}
        self._has_long_fits = False
        #: By log file.
        self.running: dict[str, Activity] = {}
        self.failed: set[str] = set()

    @property
    def is_long(self) -> bool:
        return self._has_long_fits or time.monotonic() - self._started > LONG_S

    def status(self) -> tuple[str, float]:
        """Return a line of text, and the share of the run's time that has passed."""
        pending = [job for job in self._jobs if not job.is_finished()]
        running = dict(self.running)
        forecasts = [(j.log, self._forecast(j)) for j in pending if j.log not in self.failed]
        left = [running[log].seconds_left(s) if log in running else s for log, s in forecasts]
        seconds = max([sum(left) / self._cores, *left])
        done = len(self._jobs) - len(pending)
        total = len(self._jobs)
        text = f"{done} of {total} steps ({done / total:.0%}) done, about {duration(seconds)} left"
        elapsed = time.monotonic() - self._started
        activities = filter(None, map(str, running.values()))
        return "; ".join([text, *activities]), elapsed / (elapsed + seconds + 1)

    def announcements(self) -> Iterator[str]:
        """Say of each data set that has just become ready if its fits are long or too large."""
        preparing = [job for job in self._jobs if job.rule == "prepare_dataset"]
        unread = {self._dataset(job) for job in preparing if not job.is_finished()}
        fits = [job for job in self._jobs if job.rule == "fit_model"]
        for name in dict.fromkeys(map(self._dataset, fits)):
            if self._plan.problem(name) or name in self._descriptions or name in unread:
                continue
            try:
                self._descriptions[name] = read_header(self._plan.prepared(name))["description"]
            except (InputError, OSError):  # the fit that reads it will say so
                continue
            seconds: dict[str, float] = defaultdict(float)
            needs = []
            for job in (job for job in fits if self._dataset(job) == name):
                model = job.wildcards["model"]
                users = ", ".join(self._plan.users_of(model))
                seconds[users] += self._forecast(job)
                needs.append((megabytes(self._plan.models[model], self._descriptions[name]), users))
            # A cluster is asked for the memory instead.
            sizes, methods = zip(*sorted(needs)[-self._cores :], strict=True)
            what = f"{name}: fitting {' beside '.join(methods)}"
            if self._is_local and (warning := memory_warning(what, sum(sizes))):
                yield warning
            if sum(seconds.values()) > LONG_S:
                self._has_long_fits = True
                yield forecast_sentence(name, seconds)

    def _dataset(self, job: PlannedJob) -> str:
        return self._plan.by_slug[job.wildcards["slug"]]

    def _forecast(self, job: PlannedJob) -> float:
        if job.rule != "fit_model":
            return 0.5
        if not (about := self._descriptions.get(self._dataset(job))):
            return 2
        span = int(job.wildcards["last"]) - int(job.wildcards["first"]) + 1
        folds = span * about["folds"] / self._plan.folds(self._dataset(job))
        return folds * seconds_per_fold(self._plan.models[job.wildcards["model"]], about)


def forecast_sentence(dataset: str, seconds: dict[str, float]) -> str:
    """Say how long the fits will take. `seconds` is by the names of the methods that share one."""
    order = sorted(seconds, key=seconds.__getitem__)
    text = f"{dataset}, rough CPU time: " + "; ".join(f"{m} {duration(seconds[m])}" for m in order)
    quick = [m for m in order if seconds[m] < max(LONG_S, seconds[order[-1]] / 3)]
    if not quick or len(quick) == len(order):
        return f"{text}."
    names = ",".join(quick).replace(" ", "")
    return f"{text}. To leave out the slow ones: --methods {names} (or the config key methods)."
