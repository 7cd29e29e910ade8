"""Session files: a header line, then a line for each event, written as it happens."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from degentui.errors import UserError
from degentui.folders import sessions_folder
from degentui.records.conversation import Conversation
from degentui.records.events import Event, Finished, Setting
from degentui.records.jsonl import SESSION, Header, damaged, format_of, is_cut, lines_after

HEADER = Header(SESSION, version=1)


class Saved(NamedTuple):
    events: list[Event]
    conversation: Conversation
    cut_short: bool = False  # the last line was half written


def encode_session(events: Iterable[Event]) -> bytes:
    return msgspec.json.Encoder().encode_lines([HEADER, *events])


class SessionWriter:
    """Starts its file at the first new prompt or token, so that a chat with nothing new leaves none."""

    def __init__(self, history: Iterable[Event] = ()) -> None:
        self.path: Path | None = None
        self._unwritten = bytearray(encode_session(history))
        self._descriptor: int | None = None

    def write(self, event: Event) -> None:
        """Raises OSError if the disk refuses. What it refused goes out with the next event."""
        self._unwritten += msgspec.json.encode(event) + b"\n"
        if self._descriptor is None:
            if isinstance(event, Setting):
                return
            self._descriptor = self._create()
        while self._unwritten:
            del self._unwritten[: os.write(self._descriptor, self._unwritten)]

    def _create(self) -> int:
        folder = sessions_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # mkstemp gives a name no other chat has, and a file that only its owner can read.
        descriptor, name = tempfile.mkstemp(".jsonl", f"{datetime.now():%Y-%m-%d-%H%M%S}-", folder)
        self.path = Path(name)
        return descriptor

    def close(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):  # NFS reports a full disk here once more
                os.close(self._descriptor)


def sessions_by_age() -> list[tuple[float, Path]]:
    """The latest first, each with the time of its last change."""
    found = []
    for path in sessions_folder().glob("*.jsonl"):
        with suppress(OSError):  # another instance may have deleted it
            found.append((path.stat().st_mtime, path))
    return sorted(found, reverse=True)


def latest_session() -> Path:
    if not (sessions := sessions_by_age()):
        raise UserError(f"No chat is saved in {sessions_folder()} yet. Start one with `degentui chat`.")
    return sessions[0][1]


def is_session(path: Path) -> bool:
    return format_of(path) == HEADER.format


def read_session(path: Path) -> Saved:
    lines = lines_after(HEADER, path, f"is not a saved chat. Those are in {sessions_folder()}.")
    cut_short = bool(lines) and is_cut(lines[-1][1])
    decoder, conversation = msgspec.json.Decoder(Event), Conversation()
    events: list[Event] = []
    for number, line in lines[:-1] if cut_short else lines:
        try:
            events.append(decoder.decode(line))
            conversation.apply(events[-1])
        except (ValueError, RecursionError) as error:
            raise damaged(path, number, line, error) from error
    if conversation.opened is None or conversation.last is None:
        raise UserError(f"{path} holds no chat.")
    if conversation.last.finish is None:  # the process died in mid-reply
        events.append(Finished(conversation.last.branch, "halted"))
        conversation.apply(events[-1])
    return Saved(events, conversation, cut_short)
