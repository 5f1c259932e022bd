"""What `memorability run` prints: each stage's progress. Snakemake finds it by this name."""

import logging
import sys
from collections import Counter
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_EVERY_S = 10


class LogHandler(LogHandlerBase):
    """A stage is a rule. Snakemake's own file under .snakemake/log still gets every line."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    @property
    def writes_to_stream(self) -> bool:
        """Where an option asks for Snakemake's own lines, it prints them as usual."""
        options = "dryrun", "verbose", "printshellcmds", "show_failed_logs", "debug_dag"
        return not any(getattr(self.common_settings, name) for name in options)

    def __post_init__(self) -> None:
        self.planned: dict[str, int] = {}
        self.rules: dict[int, str] = {}
        self.started: dict[str, float] = {}
        self.reported: dict[str, float] = {}
        self.done: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        if self.writes_to_stream and (line := self._line(record, vars(record))):
            print(line, file=sys.stderr, flush=True)

    def _line(self, record: logging.LogRecord, fields: dict[str, Any]) -> str | None:
        event, now = fields.get("event"), record.created
        if event == LogEvent.RUN_INFO:
            self.planned = fields["stats"]
            return f"{self.planned['total']} jobs. Snakemake's log is in .snakemake/log."
        if event == LogEvent.JOB_INFO and fields["output"]:
            rule = self.rules[fields["jobid"]] = fields["rule_name"]
            if rule not in self.started:
                self.started[rule] = self.reported[rule] = now
                return f"{rule}: started"
        elif event == LogEvent.JOB_FINISHED and (rule := self.rules.get(fields["job_id"])):
            self.done[rule] += 1
            return self._progress(rule, now)
        elif event == LogEvent.JOB_ERROR:
            return f"{fields['rule_name']}: failed. See {', '.join(fields['log']) or 'above'}"
        elif record.levelno > logging.INFO or not (event or self.planned):
            return self.format(record)
        return None

    def _progress(self, rule: str, now: float) -> str | None:
        done, spent = self.done[rule], now - self.started[rule]
        left = self.planned.get(rule, done) - done
        if left <= 0:
            overall = f"{self.done.total()} of {self.planned['total']} jobs"
            return f"{rule}: done in {_clock(spent)} ({overall})"
        if done > 1 and now - self.reported[rule] < _EVERY_S:
            return None
        self.reported[rule] = now
        return f"{rule}: {done} of {done + left}, about {_clock(spent / done * left)} left"


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
