"""Session files: a header line, then a line for each event, written as it happens."""

import os
import tempfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from degentui.errors import UserError
from degentui.folders import sessions_folder
from degentui.records.conversation import Conversation
from degentui.records.events import Event, Finished, Setting
from degentui.records.jsonl import blaming, numbered_lines

VERSION = 1


class Header(msgspec.Struct):
    format: Literal["degentui-session"]
    version: int


class Saved(NamedTuple):
    events: list[Event]
    cut_short: bool = False  # the last line was half written


class SessionWriter:
    """Starts its file at the first new prompt or token, so that a chat with nothing new leaves none."""

    def __init__(self, history: Iterable[Event] = ()) -> None:
        self.path: Path | None = None
        self._unwritten = bytearray(
            msgspec.json.Encoder().encode_lines([Header("degentui-session", VERSION), *history])
        )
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
            os.close(self._descriptor)


def latest_session() -> Path:
    sessions = list(sessions_folder().glob("*.jsonl"))
    if not sessions:
        raise UserError(f"No chat is saved in {sessions_folder()} yet. Start one with `degentui chat`.")
    return max(sessions, key=lambda path: path.stat().st_mtime)


def is_session(path: Path) -> bool:
    return _header(numbered_lines(path)[0][1]) is not None


def read_session(path: Path) -> Saved:
    (_, first), *lines = numbered_lines(path)
    header = _header(first)
    if header is None:
        raise UserError(f"{path} is not a saved chat. Those are in {sessions_folder()}.")
    if header.version > VERSION:
        raise UserError(
            f"{path} has session format {header.version}, from a newer degentui. Upgrade to open it."
        )
    cut_short = bool(lines) and not _is_json(lines[-1][1])
    decoder, conversation = msgspec.json.Decoder(Event), Conversation()
    events: list[Event] = []
    for number, line in lines[:-1] if cut_short else lines:
        with blaming(path, number):
            events.append(decoder.decode(line))
            conversation.apply(events[-1])
    if conversation.opened is None or conversation.last is None:
        raise UserError(f"{path} holds no chat.")
    if conversation.last.finish is None:  # the process died in mid-reply
        events.append(Finished(conversation.last.branch, "halted"))
    return Saved(events, cut_short)


def _header(line: bytes) -> Header | None:
    try:
        return msgspec.json.decode(line, type=Header)
    except (ValueError, RecursionError):
        return None


def _is_json(line: bytes) -> bool:
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return False
    return True
