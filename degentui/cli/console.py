"""Messages and progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from degentui.errors import UserError
from degentui.records.events import Emit, Event, Notice, Progress, Status
from degentui.records.printable import one_line


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


def require_terminal(command: str, remedy: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError(f"{command} needs a terminal. {remedy}")


@contextmanager
def reporting() -> Iterator[Emit]:
    """Prints notices, and shows progress in a bar that only a terminal gets, and that leaves no trace."""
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
    )

    def emit(status: Event | Status) -> None:
        if isinstance(status, Notice):
            tell(status.text)
        elif isinstance(status, Progress):
            label = one_line(status.label)
            if not bar.tasks or bar.tasks[0].description != label:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(label, total=None)
            bar.update(bar.task_ids[0], completed=status.done, total=status.total or None)

    with bar:
        yield emit
