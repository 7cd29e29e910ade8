"""Messages and progress, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from degentui.records.events import Emit, Event, Notice, Progress, Status
from degentui.records.printable import one_line

LOG_SECONDS = 60


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


@contextmanager
def reporting() -> Iterator[Emit]:
    """Prints notices and progress. A terminal gets a bar that leaves no trace, and a log a few lines."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
        speed_estimate_period=600,  # a batch's pace changes as its replies end
    )
    logged_at = time.monotonic()

    def emit(status: Event | Status) -> None:
        nonlocal logged_at
        if isinstance(status, Notice):
            tell(status.text)
        elif isinstance(status, Progress):
            label = one_line(status.label)
            if not bar.tasks or bar.tasks[0].description != label:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(label, total=None)
                logged_at = time.monotonic()
            bar.update(bar.task_ids[0], completed=status.done, total=status.total or None)
            if bar.disable and status.total and time.monotonic() - logged_at >= LOG_SECONDS:
                tell(_log_line(status, bar.tasks[0].elapsed or 0))
                logged_at = time.monotonic()

    with bar:
        yield emit


def _log_line(status: Progress, elapsed: float) -> str:
    share = status.done / status.total
    left = f", about {timedelta(seconds=round(elapsed * (1 - share) / share))} left" if share else ""
    return f"{status.label}: {share:.0%}{left}"
