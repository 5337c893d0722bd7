"""What the daemon does about a fault, wherever it was logged: `status` shows it, or the daemon ends."""

import logging
import sqlite3
from collections.abc import Callable

from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.engine.core.health import Health
from exf_weixin.store.faults import explain, fault_of


class FaultWatcher(logging.Handler):
    def __init__(self, home: Home, health: Health, halt: Callable[[], None]) -> None:
        super().__init__(logging.ERROR)
        self._home, self._health, self._halt = home, health, halt
        self.fatal: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if not (error := getattr(record, "fault", None)) or self.fatal:
            return
        fault = fault_of(error)
        if fault and not fault.can_pass:
            # Whatever it accepted from here on could not be kept.
            self.fatal = error
            self._halt()
        elif fault:
            self._health.report_incident("fault", explain(error, self._home.root))
        else:
            kind = N_("a mistake in an SQL statement") if isinstance(error, sqlite3.Error) else type(error).__name__
            self._health.report_incident(
                "fault", N_(f"exf-weixin hit a fault of its own ({kind}). See `exf-weixin logs`.")
            )
