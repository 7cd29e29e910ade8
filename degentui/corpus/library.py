"""The saved chats and the bundled examples, as a list."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from degentui.corpus.listing import Column
from degentui.folders import bundled
from degentui.records.describe import short_name
from degentui.records.events import Alarmed, Asked, Event, Opened
from degentui.records.session import sessions_by_age

RECALLED_CHATS = 20
# A search of the bytes, since reading every token of every chat would take seconds.
HEADLINE = re.compile(rb'\n(\{"event":"(?:opened|asked|alarmed)",[^\n]*)')


@dataclass
class Shelved:
    path: Path
    saved_at: datetime | None  # None for an example
    title: str
    model: str | None = None
    prompts: int | None = None
    alarms: int | None = None
    searched: str = ""


COLUMNS: tuple[Column[Shelved], ...] = (
    Column("saved", lambda each: f"{each.saved_at:%Y-%m-%d %H:%M}" if each.saved_at else "example", 16),
    Column("model", lambda each: each.model and short_name(each.model), 21),
    Column("prompts", lambda each: each.prompts, 8, digits=0),
    Column("alarms", lambda each: each.alarms, 7, digits=0),
    Column("chat", lambda each: each.title, 0),
)


def saved_chats() -> list[Shelved]:
    return [_shelved(path, datetime.fromtimestamp(saved_at)) for saved_at, path in sessions_by_age()]


def recent_prompts() -> list[str]:
    """The latest first."""
    chats = (_headlines(path) for _, path in sessions_by_age()[:RECALLED_CHATS])
    return [event.prompt for found in chats for event in reversed(found) if isinstance(event, Asked)]


def examples() -> list[Shelved]:
    shelved = [_shelved(path, None) for path in sorted(bundled("examples").glob("*.jsonl"))]
    for each in shelved:
        name = each.path.stem.replace("-", " ").capitalize()
        each.title = f"{name}: {each.title}" if each.prompts else name
        each.searched += name.casefold()
    return sorted(shelved, key=lambda each: not each.alarms)


def _headlines(path: Path) -> list[Event]:
    found: list[Event] = []
    with suppress(OSError, ValueError, RecursionError):  # opening it will say what is wrong
        for line in HEADLINE.findall(path.read_bytes()):
            found.append(msgspec.json.decode(line, type=Opened | Asked | Alarmed))
    return found


def _shelved(path: Path, saved_at: datetime | None) -> Shelved:
    found = _headlines(path)
    prompts = [event.prompt for event in found if isinstance(event, Asked)]
    models = [event.scored_by.model for event in found if isinstance(event, Opened)]
    if not prompts or not models:
        return Shelved(path, saved_at, path.name)
    alarms, searched = len(found) - len(prompts) - len(models), "\n".join([*prompts, *models]).casefold()
    return Shelved(path, saved_at, prompts[0][:200], models[0], len(prompts), alarms or None, searched)
