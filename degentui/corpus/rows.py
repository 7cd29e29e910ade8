"""Reading a JSONL file of prompts or generation records."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from degentui.records.generation import Record
from degentui.records.jsonl import blaming, numbered_lines


class Row(NamedTuple):
    place: str  # the file and the line, for messages
    record: Record
    fields: dict[str, Any]  # every key, known or not


def read_rows(path: Path, needs: tuple[str, ...] = ()) -> list[Row]:
    """Checks every row, so that a bad one is found before any long work. Each needs the keys in `needs`."""
    rows = []
    for number, line in numbered_lines(path):
        with blaming(path, number):
            fields = {_known_key(key): value for key, value in msgspec.json.decode(line, type=dict).items()}
            if isinstance(finish := fields.get("finish"), str):
                fields["finish"] = finish.strip().lower()
            record = msgspec.convert(fields, Record, strict=False)  # data frames turn 5 into 5.0 or "5"
            if missing := [key for key in needs if getattr(record, key) is None]:
                raise ValueError(f"it has no `{missing[0]}`")
        rows.append(Row(f"{path}, line {number}", record, fields))
    return rows


def _known_key(key: str) -> str:
    """Our own keys may come in any letter case. Others stay as they are."""
    return key.lower() if key.lower() in Record.__struct_fields__ else key
