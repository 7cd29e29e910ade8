"""Reading prompts and replies, from any file, folder or data set that holds them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from degentui.corpus.columns import FieldMapping, checked, normalised
from degentui.corpus.sources import raw_rows
from degentui.corpus.spool import Spool
from degentui.errors import UserError
from degentui.records.generation import Record

__all__ = ["FieldMapping", "Row", "describe_textless", "iter_rows", "read_rows", "spooled_rows"]

UNMAPPED = FieldMapping()
REMEDIES = {
    "prompt": "Name the prompt's column with --prompt-field.",
    "completion": "Name the reply's column with --completion-field.",
    "labels": "Add them with `degentui corpus label`.",
}
COLUMNS_SHOWN = 20


class Row(NamedTuple):
    place: str  # the file and the line, for messages
    record: Record
    fields: dict[str, Any]  # every key, known or not, as it is to be written out again

    @property
    def has_text(self) -> bool:
        """A tool call or a failed request has none."""
        return bool(self.record.completion)


def read_rows(source: Path | str, needs: tuple[str, ...] = (), mapping: FieldMapping = UNMAPPED) -> list[Row]:
    """Checks every row, so that a bad one is found before any long work."""
    return list(iter_rows(source, needs, mapping))


def spooled_rows(
    source: Path | str, needs: tuple[str, ...] = (), mapping: FieldMapping = UNMAPPED
) -> Sequence[Row]:
    """The same, kept on disk."""
    return Spool(iter_rows(source, needs, mapping))


def iter_rows(
    source: Path | str, needs: tuple[str, ...] = (), mapping: FieldMapping = UNMAPPED
) -> Iterator[Row]:
    """One row at a time, for files too big to hold.

    Some row must have each key in `needs`. With no needs, or with "prompt", the rows are to be answered,
    so every one must have a prompt.
    """
    needs = needs or ("prompt",)
    unseen = dict.fromkeys([*needs, *(key for key, path in mapping._asdict().items() if path)])
    columns: dict[str, None] = {}
    first_place = None
    for place, raw, split in raw_rows(source, mapping.is_column):
        if not isinstance(raw, dict):
            raise UserError(f"{place}: it is not an object with named fields. Correct the row, or remove it.")
        if all(value in (None, "") for value in raw.values()):
            continue
        first_place = first_place or place
        columns.update(dict.fromkeys(raw))
        for row in _rows(place, raw | ({"split": split} if split else {}), mapping):
            _check_texts(row, raw, needs, mapping)
            unseen = {key: None for key in unseen if not _has(row, key)}
            yield row
    if first_place is None:
        raise UserError(f"{source} is empty: it has no rows.")
    if unseen:
        missing = _missing(next(iter(unseen)), mapping, columns, "nor has any row after it")
        raise UserError(f"{first_place}: {missing}")


def describe_textless(rows: Iterable[Row]) -> str | None:
    """The message that counts the rows with no reply text, if there are any."""
    places = [row.place for row in rows if not row.has_text]
    if len(places) > 1:
        return f"{len(places):,} rows have no reply text, such as tool calls. The first is {places[0]}."
    return f"1 row has no reply text, such as a tool call: {places[0]}." if places else None


def _rows(place: str, raw: dict[str, Any], mapping: FieldMapping) -> list[Row]:
    try:
        replies = normalised(raw, mapping)
        return [
            Row(f"{place}, choice {number}" if len(replies) > 1 else place, checked(fields), fields)
            for number, fields in enumerate(replies)
        ]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{place}: {error}.") from error


def _has(row: Row, key: str) -> bool:
    if key == "prompt":
        return row.record.has_prompt
    return "completion" in row.fields if key == "completion" else getattr(row.record, key) is not None


def _check_texts(row: Row, columns: Iterable[str], needs: tuple[str, ...], mapping: FieldMapping) -> None:
    if "prompt" in needs:
        if not row.record.has_prompt:
            raise UserError(f"{row.place}: {_missing('prompt', mapping, columns)}")
        if row.record.chat[-1].role not in ("user", "tool"):
            raise UserError(f"{row.place}: the last of its `messages` must be the user's. Add that turn.")
    elif not any(_has(row, key) for key in ("prompt", "completion", *needs)) and not mapping.completion:
        raise UserError(f"{row.place}: {_missing(needs[0], mapping, columns)}")


def _missing(key: str, mapping: FieldMapping, columns: Iterable[str], others: str = "") -> str:
    mapped = mapping._asdict().get(key)
    wanted = f"`{mapped or key}`" + (" or `messages`" if key == "prompt" and not mapped else "")
    names = list(columns)
    listed = ", ".join(names[:COLUMNS_SHOWN]) + (", …" if len(names) > COLUMNS_SHOWN else "")
    remedy = REMEDIES.get(key, "Add that column.")
    return f"it has no {wanted}{others and ', ' + others}. The columns are: {listed}. {remedy}"
