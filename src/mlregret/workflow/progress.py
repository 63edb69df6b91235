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

    about: str  #: what the user is told of it; empty for a job too quick to mention
    started: float = field(default_factory=time.monotonic)
    stage: Message | None = None  #: the last report of a stage, such as a fold
    stage_started: float = 0.0
    step: Message | None = None  #: the last report of progress within that stage
    step_started: float = 0.0  #: when that step first reported
    first_share: float = 0.0  #: how much of it was done by then
    step_heard: float = 0.0  #: when it last reported

    def hear(self, message: Message) -> None:
        """Note a report of a new stage or of progress, and ignore any other."""
        if message.kind == "stage":
            self.stage = message
            self.step = None
            self.stage_started = time.monotonic()
        elif message.kind == "progress":
            goes_on = (
                self.step and self.step.text == message.text and message.share >= self.step.share
            )
            if not goes_on:
                self.step_started = time.monotonic()
                self.first_share = message.share
            self.step = message
            self.step_heard = time.monotonic()

    def __str__(self) -> str:
        stage = self.stage.text if self.stage else ""
        step = f"{self.step.text} {self.step.share:.0%}" if self.step else ""
        return ", ".join(filter(None, [self.about, stage, step]))

    def seconds_left(self, forecast: float) -> float:
        """Estimate the time left from the pace so far, or else from the `forecast` of the whole."""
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

    running: dict[str, Activity]  #: the jobs under way, by log file
    failed: set[str]  #: the log files of those that failed
    _plan: Plan
    _jobs: Sequence[PlannedJob]  #: all that the run has to do
    _cores: int
    _is_local: bool  #: the jobs run on this machine
    _started: float
    _descriptions: dict[str, dict[str, Any]]  #: of the data sets that are ready, by name
    _has_long_fits: bool  #: some data set's were announced as long

    def __init__(
        self, plan: Plan, jobs: Sequence[PlannedJob] = (), cores: int = 1, is_local: bool = True
    ) -> None:
        self._plan = plan
        self._jobs = jobs
        self._cores = cores
        self._is_local = is_local
        self._started = time.monotonic()
        self._descriptions = {}
        self._has_long_fits = False
        self.running = {}
        self.failed = set()

    @property
    def is_long(self) -> bool:
        """Say whether the run is slow enough for results to be shown as they come."""
        return self._has_long_fits or time.monotonic() - self._started > LONG_S

    def status(self) -> tuple[str, float]:
        """Return a line of text, and the share of the run's time that has passed."""
        pending = [job for job in self._jobs if not job.is_finished()]
        running = dict(self.running)  # other threads change it
        left = []
        for job in pending:
            if job.log not in self.failed:
                forecast = self._forecast(job)
                activity = running.get(job.log)
                left.append(activity.seconds_left(forecast) if activity else forecast)
        # However many cores there are, the run lasts as long as its longest job.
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
            own_fits = [job for job in fits if self._dataset(job) == name]
            # A cluster is asked for the memory instead.
            if self._is_local and (warning := self._memory_warning(name, own_fits)):
                yield warning
            seconds: dict[str, float] = defaultdict(float)
            for job in own_fits:
                seconds[self._method_names(job)] += self._forecast(job)
            if sum(seconds.values()) > LONG_S:
                self._has_long_fits = True
                yield forecast_sentence(name, seconds)

    def _memory_warning(self, dataset: str, fits: list[PlannedJob]) -> str | None:
        """Warn if the data set's largest fits, one on each core, need more memory than there is."""
        needs = []
        for job in fits:
            model = self._plan.models[job.wildcards["model"]]
            size = megabytes(model, self._descriptions[dataset])
            needs.append((size, self._method_names(job)))
        largest = sorted(needs)[-self._cores :]
        sizes, methods = zip(*largest, strict=True)
        return memory_warning(f"{dataset}: fitting {' beside '.join(methods)}", sum(sizes))

    def _method_names(self, fit: PlannedJob) -> str:
        return ", ".join(self._plan.users_of(fit.wildcards["model"]))

    def _dataset(self, job: PlannedJob) -> str:
        return self._plan.by_slug[job.wildcards["slug"]]

    def _forecast(self, job: PlannedJob) -> float:
        """Return a job's seconds. They are a guess unless it is a fit whose data are ready."""
        if job.rule not in ("fit_model", "fit_on_fewer_rows"):
            return 0.5
        if not (about := self._descriptions.get(self._dataset(job))):
            return 2
        span = int(job.wildcards["last"]) - int(job.wildcards["first"]) + 1
        folds = span * about["folds"] / self._plan.folds(self._dataset(job))
        seconds = folds * seconds_per_fold(self._plan.models[job.wildcards["model"]], about)
        return seconds / int(job.wildcards.get("one_in", 1))


def forecast_sentence(dataset: str, seconds: dict[str, float]) -> str:
    """Say how long the fits will take. `seconds` is by the names of the methods that share one."""
    order = sorted(seconds, key=seconds.__getitem__)
    times = "; ".join(f"{methods} {duration(seconds[methods])}" for methods in order)
    text = f"{dataset}, rough CPU time: {times}"
    slow_from = max(LONG_S, max(seconds.values()) / 3)
    quick = [methods for methods in order if seconds[methods] < slow_from]
    if not quick or len(quick) == len(order):
        return f"{text}."
    names = ",".join(quick).replace(" ", "")
    return f"{text}. To leave out the slow ones: --methods {names} (or the config key methods)."
