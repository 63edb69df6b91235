"""The logger plugin of `mlregret run` and `compare`: our progress and messages, and little else."""

from logging import ERROR, LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

from mlregret.workflow import snakemake_adapter as adapter
from mlregret.workflow.display import PREFIX, Display


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.display = Display()
        self._said: set[str] = set()
        self._is_explained = self._has_started = False
        self._errors: list[str] = []
        self._remarks: list[str] = []

    def emit(self, record: LogRecord) -> None:
        kind = getattr(record, "mlregret", None)
        text = record.getMessage()
        if kind == "status":
            self.display.status(text, getattr(record, "share", 0))
        elif kind:
            self._is_explained |= record.levelno >= ERROR
            if text not in self._said:
                self.display.say(text)
            self._said.add(text)
        elif target := adapter.unknown_target(record):
            self._errors.append(f"unknown target '{target}' (see mlregret run --help)")
        elif record.levelno >= ERROR:
            cause = " ".join(line.strip() for line in text.strip().splitlines()[:3])
            self._errors.append(f"{cause} (for more, use mlregret run --verbose)")
        elif adapter.announces_jobs(record):
            self._has_started = True
        elif adapter.is_remark(record) and not self._has_started:
            self._remarks.append(text)

    def close(self) -> None:
        self.display.close()
        if self._errors and not self._is_explained:
            self.display.say(PREFIX + self._errors[0])
        elif not (self._is_explained or self._has_started or self._errors):
            # No job ran: there was none to do, or Snakemake was asked a question.
            idle = [text for text in self._remarks if text.startswith(adapter.NOTHING_TO_DO)]
            for text in idle or self._remarks:
                self.display.say(text)
        self._errors = []
        self._remarks = []
        super().close()
