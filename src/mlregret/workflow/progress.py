"""How far a run is, and how long it has left."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mlregret.core.errors import InputError
from mlregret.storage.archives import read_header
from mlregret.workflow.display import duration
from mlregret.workflow.forecast import seconds_per_fold
from mlregret.workflow.plan import Plan
from mlregret.workflow.worker import Message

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
            self.stage, self.step, self.stage_started = message, None, time.monotonic()
        elif message.kind == "progress":
            if not self.step or self.step.text != message.text or message.share < self.step.share:
                self.step_started, self.first_share = time.monotonic(), message.share
            self.step, self.step_heard = message, time.monotonic()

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
    def __init__(self, plan: Plan, dag: Any, cores: int) -> None:
        self._plan, self._dag, self._cores = plan, dag, cores
        self._jobs = list(dag.needrun_jobs())
        self._started = time.monotonic()
        self._descriptions: dict[str, dict[str, Any]] = {}
        self._long: set[str] = set()
        #: By log file.
        self.running: dict[str, Activity] = {}
        self.failed: set[str] = set()

    @property
    def is_long(self) -> bool:
        return bool(self._long) or time.monotonic() - self._started > LONG_S

    def status(self) -> tuple[str, float]:
        pending = [job for job in self._jobs if not self._dag.finished(job)]
        running = dict(self.running)
        left = [
            running[log].seconds_left(self._forecast(job))
            if log in running
            else self._forecast(job)
            for job in pending
            if (log := str(job.log[0] if job.log else "")) not in self.failed
        ]
        seconds = max([sum(left) / self._cores, *left])
        done, total = len(self._jobs) - len(pending), len(self._jobs)
        text = f"{done} of {total} steps ({done / total:.0%}) done, about {duration(seconds)} left"
        elapsed = time.monotonic() - self._started
        activities = filter(None, map(str, running.values()))
        return "; ".join([text, *activities]), elapsed / (elapsed + seconds + 1)

    def announcements(self) -> Iterator[str]:
        """For each data set that has just become ready, its methods' times if they are long."""
        unread = {j.wildcards.slug for j in self._jobs if self._is_unread(j)}
        fits = [job for job in self._jobs if job.rule.name == "fit_model"]
        for name in dict.fromkeys(self._plan.by_slug[job.wildcards.slug] for job in fits):
            own = [job for job in fits if self._plan.by_slug[job.wildcards.slug] == name]
            if (
                self._plan.problem(name)
                or name in self._descriptions
                or own[0].wildcards.slug in unread
            ):
                continue
            try:
                self._descriptions[name] = read_header(self._plan.prepared(name))["description"]
            except (InputError, OSError):  # the fit that reads it will say so
                continue
            seconds: dict[str, float] = {}
            for job in own:
                users = ", ".join(self._plan.users_of(job.wildcards.model))
                seconds[users] = seconds.get(users, 0) + self._forecast(job)
            if sum(seconds.values()) > LONG_S:
                self._long.add(name)
                yield forecast_sentence(name, seconds)

    def _is_unread(self, job: Any) -> bool:
        return job.rule.name == "prepare_dataset" and not self._dag.finished(job)

    def _forecast(self, job: Any) -> float:
        if job.rule.name != "fit_model":
            return 0.5
        dataset, first, last = (
            self._plan.by_slug[job.wildcards.slug],
            job.wildcards.first,
            job.wildcards.last,
        )
        if dataset not in self._descriptions:
            return 2
        about, model = self._descriptions[dataset], job.wildcards.model
        folds = (int(last) - int(first) + 1) * about["folds"] / self._plan.folds(dataset)
        return folds * seconds_per_fold(self._plan.models[model], about)


def forecast_sentence(dataset: str, seconds: dict[str, float]) -> str:
    """`seconds` is by the names of the methods that share a fit."""
    order = sorted(seconds, key=seconds.__getitem__)
    text = f"{dataset}, rough CPU time: " + "; ".join(f"{m} {duration(seconds[m])}" for m in order)
    quick = [m for m in order if seconds[m] < max(LONG_S, seconds[order[-1]] / 3)]
    if not quick or len(quick) == len(order):
        return f"{text}."
    names = ",".join(quick).replace(" ", "")
    return f"{text}. To leave out the slow ones: --methods {names} (or the config key methods)."
