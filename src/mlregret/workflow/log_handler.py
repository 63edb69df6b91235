"""The logger plugin of `mlregret run` and `compare`: our progress and messages, and little else."""

from logging import ERROR, LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

from mlregret.workflow.display import PREFIX, Display


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.display = Display()
        self._said: set[str] = set()
        self._is_explained = self._has_started = False
        self._errors: list[str] = []
        self._others: list[str] = []

    def emit(self, record: LogRecord) -> None:
        kind, text = getattr(record, "mlregret", None), record.getMessage()
        if kind == "status":
            self.display.status(text, getattr(record, "share", 0))
        elif kind and text not in self._said:
            self._said.add(text)
            self._is_explained |= record.levelno >= ERROR
            self.display.say(text)
        elif getattr(record, "exception", None) == "MissingRuleException":
            target = text.partition("No rule to produce ")[2].partition(" (if you use")[0].strip()
            self._errors.append(f"unknown target '{target}' (see mlregret run --help)")
        elif record.levelno >= ERROR and not kind:
            cause = " ".join(line.strip() for line in text.strip().splitlines()[:3])
            self._errors.append(f"{cause} (for more, use mlregret run --verbose)")
        elif getattr(record, "event", None) == "run_info":
            self._has_started = True
        elif not kind and not hasattr(record, "event") and not self._has_started:
            self._others.append(text)

    def close(self) -> None:
        self.display.close()
        if self._errors and not self._is_explained:
            self.display.say(PREFIX + self._errors[0])
        elif not (self._is_explained or self._has_started or self._errors):
            # No job ran: there was none to do, or Snakemake was asked a question.
            idle = [text for text in self._others if text.startswith("Nothing to be done")]
            for text in idle or self._others:
                self.display.say(text)
        self._errors, self._others = [], []
        super().close()
