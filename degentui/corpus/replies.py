"""A file of many replies, as a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from degentui.corpus.columns import FieldMapping, checked
from degentui.corpus.listing import Column
from degentui.corpus.marking import marked, with_unit
from degentui.corpus.playback import Recording, record_recording
from degentui.corpus.rows import UNMAPPED, Row, iter_rows
from degentui.errors import UserError
from degentui.records.measures import DEGENERATING


@dataclass
class Entry:
    """What the list shows of a reply. The rest stays packed, in a fifth of the memory."""

    number: int
    id: str | None
    source: str | None
    prompt: str
    completion: str
    finish: str | None
    scored: bool
    tokens: int
    peak_score: float | None
    peak_measure: float | None  # where there is no score
    peak_label: float | None
    gap: float | None  # the mean distance between score and label
    alarm_at: int | None
    loop_start: int | None
    packed: bytes

    @property
    def disagrees(self) -> bool:
        if not self.scored or self.peak_label is None:
            return False
        return (self.alarm_at is not None) != (self.peak_label >= DEGENERATING)

    @property
    def flagged(self) -> bool:
        return self.alarm_at is not None or (self.peak_label or 0) >= DEGENERATING

    @cached_property
    def searched(self) -> str:
        return "\n".join((self.id or "", self.source or "", self.prompt, self.completion)).casefold()

    def row(self) -> dict[str, Any]:
        return msgspec.json.decode(self.packed, type=dict)

    def open(self) -> Recording:
        record = checked(row := self.row())
        return record_recording(self.id or f"reply {self.number}", record, with_unit(marked(record)), row)


COLUMNS: tuple[Column[Entry], ...] = (
    Column("row", lambda entry: entry.number, 6, digits=0),
    Column("id", lambda entry: entry.id, 14),
    Column("source", lambda entry: entry.source, 10),
    Column("tokens", lambda entry: entry.tokens if entry.scored else None, 7, digits=0),
    Column("pieces", lambda entry: None if entry.scored else entry.tokens, 7, digits=0),
    Column("peak", lambda entry: entry.peak_score, 5, digits=2, heat=True),
    Column("bigrams", lambda entry: entry.peak_measure, 8, digits=2, heat=True),
    Column("label", lambda entry: entry.peak_label, 6, digits=2, heat=True),
    Column("gap", lambda entry: entry.gap, 4, digits=2),
    Column("alarm", lambda entry: entry.alarm_at if entry.scored else None, 6, digits=0),
    Column("loop", lambda entry: None if entry.scored else entry.loop_start, 6, digits=0),
    Column("finish", lambda entry: entry.finish, 7),
    Column("prompt", lambda entry: entry.prompt[:200], 0),
)
FILTERS: dict[str, Callable[[Entry], bool]] = {
    "with a loop": lambda entry: entry.alarm_at is not None,
    "with no loop": lambda entry: entry.alarm_at is None,
    "where probe and label disagree": lambda entry: entry.disagrees,
}


def columns_for(entries: Sequence[Entry]) -> list[Column[Entry]]:
    """Those that some reply has. `alarm` stays for any scored file, so that a search for it is understood."""
    kept = {"alarm" if entry.scored else "loop" for entry in entries}
    return [
        column
        for column in COLUMNS
        if column.name in kept or any(column.value(entry) is not None for entry in entries)
    ]


def read_entries(source: Path | str, mapping: FieldMapping = UNMAPPED) -> list[Entry]:
    rows = iter_rows(source, ("completion",), mapping)
    return [entry_of(number, row) for number, row in enumerate(rows, 1)]


def entry_of(number: int, row: Row) -> Entry:
    record = row.record
    try:
        reply = marked(record)
    except ValueError as error:
        raise UserError(f"{row.place}: {error}. Correct the row, or remove it.") from error
    has_scores = bool(reply.scored and record.scores)
    labels = np.array(reply.labels or record.labels or [], dtype=float)
    labelled, peak = ~np.isnan(labels), max(reply.heats, default=None)
    gaps = np.abs(np.array(reply.heats) - labels)[labelled] if has_scores and labelled.any() else None
    return Entry(
        number,
        None if record.id is None else str(record.id),
        record.source,
        record.chat[-1].content,
        record.completion or "",
        record.finish,
        reply.scored,
        len(reply.tokens),
        peak_score=peak if has_scores else None,
        peak_measure=None if has_scores else peak,
        peak_label=float(labels[labelled].max()) if labelled.any() else None,
        gap=None if gaps is None else float(gaps.mean()),
        alarm_at=reply.alarm_at,
        loop_start=reply.loop.start if reply.loop else None,
        packed=msgspec.json.encode(row.fields),
    )
