"""The one long-lived thread that owns the model. Importing this file does not import torch."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from degentui.errors import UserError, first_line
from degentui.records.commands import Ask, Command, Edit, Halt
from degentui.records.events import Asked, Cleared, Emit, Event, Failed, Notice, Progress, Refused, Status
from degentui.records.session import SessionWriter

if TYPE_CHECKING:
    from degentui.engine.engine import Engine


class EngineThread:
    """Saves each event before the screen sees it, so that a stalled terminal loses nothing."""

    def __init__(self, open_engine: Callable[[Emit], "Engine"], session: SessionWriter | None) -> None:
        """With no `session`, nothing is saved."""
        self._session = session
        self._saving = True  # False while the disk refuses
        self._left_unsaved = False
        self.skipping = threading.Event()  # not a command, since none is read until the engine is open
        self._open_engine = open_engine
        self._commands: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        self._events: queue.SimpleQueue[Event | Status] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)

    @property
    def session_path(self) -> Path | None:
        return self._session.path if self._session else None

    @property
    def all_saved(self) -> bool:
        return self._saving and not self._left_unsaved

    def start(self) -> None:
        self._thread.start()

    def send(self, command: Command) -> None:
        self._commands.put(command)

    def skip(self) -> None:
        self.skipping.set()

    def drain(self) -> list[Event | Status]:
        return [self._events.get() for _ in range(self._events.qsize())]

    def stop(self, patience: float) -> None:
        """Halts any reply. A download or a load cannot be interrupted, and is left behind."""
        self.skip()
        self._commands.put(Halt())
        self._commands.put(None)
        if self._thread.is_alive():
            self._thread.join(patience)

    def _run(self) -> None:
        try:
            self._emit(Progress("Starting torch"))
            self._serve(self._open_engine(self._emit))
        except UserError as error:
            self._emit(Failed(str(error)))
        except Exception as error:  # or the screen would wait for ever
            self._emit(Failed(f"The engine stopped with {type(error).__name__}: {first_line(error)}"))
        finally:
            if self._session:
                self._session.close()

    def _serve(self, engine: "Engine") -> None:
        while True:
            while engine.busy and self._commands.empty():
                engine.step()
            if (command := self._commands.get()) is None:
                return
            try:
                engine.handle(command)
            except UserError as error:
                self._emit(Refused(str(error)) if isinstance(command, Ask | Edit) else Notice(str(error)))

    def _emit(self, event: Event | Status) -> None:
        if self._session and isinstance(event, Event):
            self._save(self._session, event)
        elif self._session and isinstance(event, Cleared):
            self._session.close()
            self._left_unsaved |= not self._saving
            self._session = SessionWriter(event.history)
        self._events.put(event)

    def _save(self, session: SessionWriter, event: Event) -> None:
        try:
            session.write(event)
            self._saving = True
        except OSError as error:
            if self._saving or isinstance(event, Asked):
                self._events.put(Notice(f"This chat is not being saved: {error}"))
            self._saving = False
