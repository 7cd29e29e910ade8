"""Choosing the rows to fit or measure on, and checking them before any model loads."""

import random
from collections.abc import Sequence

from degentui.corpus.prompts import prompt_key
from degentui.corpus.rows import Row
from degentui.errors import UserError
from degentui.records.events import Emit, Notice

AUTHORS_CAP = 4096
AUTHORS_COLUMNS = {"generated_text", "source_dataset"}


def without_test(rows: Sequence[Row]) -> list[Row]:
    return apart_from([row for row in rows if row.record.split == "test"], rows)


def apart_from(taken: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """The rows that share no prompt with those `taken`."""
    prompts = {prompt_key(row.record) for row in taken}
    return [row for row in rows if prompt_key(row.record) not in prompts]


def at_most(limit: int | None, rows: Sequence[Row]) -> list[Row]:
    kept = random.Random(0).sample(range(len(rows)), min(limit or len(rows), len(rows)))
    return [rows[number] for number in sorted(kept)]


def cap_of(row: Row, stated: int | None) -> int | None:
    return stated or (AUTHORS_CAP if row.fields.keys() >= AUTHORS_COLUMNS else None)


def check_finishes(rows: Sequence[Row], cap: int | None, emit: Emit) -> None:
    """`cap` is the token limit of the rows that do not say why they ended."""
    unstated = [row for row in rows if row.has_text and not (row.record.finish or row.record.expect)]
    if lacking := [row for row in unstated if not cap_of(row, cap)]:
        raise UserError(f"{lacking[0].place}: it has no `finish`. Give the replies' token limit with --cap.")
    if unstated:
        limit = cap_of(unstated[0], cap)
        emit(
            Notice(f"{len(unstated):,} rows have no `finish`. Those near {limit:,} tokens count as cut off.")
        )
