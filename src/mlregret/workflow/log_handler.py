"""The logger plugin of `mlregret run` and `compare`: our progress and messages, and little else."""

from logging import ERROR, LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

from mlregret.workflow import snakemake_adapter as adapter
from mlregret.workflow.display import PREFIX, Display


class LogHandler(LogHandlerBase):
    """Shows our own records as they come, and Snakemake's only if ours leave something unsaid."""

    # What Snakemake asks of a plugin.
    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = True
    needs_rulegraph = False

    display: Display
    _said: set[str]  #: our messages so far, none of which is repeated
    _is_explained: bool  #: one of them told of a failure
    _has_started: bool  #: Snakemake has announced jobs
    _errors: list[str]  #: Snakemake's, of which the first is shown if we explained none
    _remarks: list[str]  #: Snakemake's free text, which is shown if no job ran

    def __post_init__(self) -> None:
        self.display = Display()
        self._said = set()
        self._is_explained = False
        self._has_started = False
        self._errors = []
        self._remarks = []

    def emit(self, record: LogRecord) -> None:
        """Show a record of ours, or keep one of Snakemake's for `close`."""
        our_kind = getattr(record, "mlregret", None)
        text = record.getMessage()
        if our_kind == "status":
            self.display.status(text, share=getattr(record, "share", 0))
        elif our_kind:
            if record.levelno >= ERROR:
                self._is_explained = True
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
        """End the run's output, with Snakemake's words if we have had none for what happened."""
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
