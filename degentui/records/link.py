"""What a screen knows of the engine's thread, without importing it."""

from pathlib import Path
from typing import Protocol

from degentui.records.commands import Command
from degentui.records.events import Event, Status


class EngineLink(Protocol):
    @property
    def session_path(self) -> Path | None: ...

    def start(self) -> None: ...

    def send(self, command: Command) -> None: ...

    def skip(self) -> None: ...

    def drain(self) -> list[Event | Status]: ...
