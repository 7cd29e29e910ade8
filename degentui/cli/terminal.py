"""Running a screen, with the terminal kept clean and always given back."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from degentui.errors import UserError

if TYPE_CHECKING:
    from degentui.tui.app import TerminalApp

PATIENCE = 2  # seconds for a stalled terminal to take the last frame, once told to stop
STDOUT, STDERR = 1, 2


def require_terminal(command: str, remedy: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError(f"{command} needs a terminal. {remedy}")


def run_screen(app: "TerminalApp") -> Any:
    def stop(number: int, _frame: object) -> None:
        last_resort = threading.Timer(PATIENCE, os._exit, [128 + number])
        last_resort.daemon = True
        last_resort.start()
        threading.Thread(
            target=app.call_from_thread, args=(app.exit, None, 128 + number), daemon=True
        ).start()

    usual = signal.signal(signal.SIGTERM, stop)
    try:
        with _libraries_silenced():
            return app.run()
    finally:
        signal.signal(signal.SIGTERM, usual)


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """Textual draws on `sys.__stderr__`, where native code and compilers write their warnings too."""
    usual, usual_descriptor = (sys.stderr, sys.__stderr__), os.dup(STDERR)
    with (
        os.fdopen(os.dup(STDOUT), "w", encoding="utf-8", errors="replace") as screen,
        Path(os.devnull).open("wb") as sink,
    ):
        os.dup2(sink.fileno(), STDERR)
        sys.stderr = sys.__stderr__ = screen  # type: ignore[misc]
        try:
            yield
        finally:
            os.dup2(usual_descriptor, STDERR)
            os.close(usual_descriptor)
            sys.stderr, sys.__stderr__ = usual  # type: ignore[misc]
