"""Corpus rows as one model sees them: token ids, labels and outcome."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from degentui.corpus.prompts import prompt_key
from degentui.corpus.rows import Row, describe_textless
from degentui.corpus.selection import cap_of
from degentui.corpus.tokens import reply_ids, token_texts
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.model.text import encode_chat
from degentui.records.events import Emit, Notice, Progress, ignore
from degentui.records.generation import Record
from degentui.repetition.label import token_labels
from degentui.repetition.outcome import Outcome, outcome

NEARLY = 0.98  # text that is tokenised afresh comes to a few tokens fewer than were sampled


class Example(NamedTuple):
    row: Row
    prompt_ids: list[int]
    reply_ids: list[int]
    labels: NDArray[np.float64] | None
    outcome: Outcome

    @property
    def prompt(self) -> str:
        return self.row.record.chat[-1].content

    @property
    def key(self) -> int:
        return prompt_key(self.row.record)

    def texts(self, model: Model) -> list[str]:
        return token_texts(
            model.tokenizer.backend_tokenizer, self.reply_ids, self.row.record.completion or ""
        )


def to_examples(
    model: Model, rows: Sequence[Row], cap: int | None = None, emit: Emit = ignore
) -> list[Example]:
    """Rows that the model cannot read are left out, and counted."""
    if textless := describe_textless(rows):
        emit(Notice(textless))
    examples, too_long = [], []
    for done, row in enumerate(rows):
        emit(Progress("Tokenising", done, len(rows)))
        if not row.has_text:
            continue
        example = to_example(model, row, cap)
        if len(example.prompt_ids) + len(example.reply_ids) > model.context_size:
            too_long.append(row.place)
        else:
            examples.append(example)
    if too_long:
        emit(
            Notice(
                f"Left out {len(too_long):,} rows that exceed the context of {model.context_size:,} tokens. "
                f"The first is {too_long[0]}."
            )
        )
    return examples


def to_example(model: Model, row: Row, cap: int | None = None) -> Example:
    record, tokenizer = row.record, model.tokenizer.backend_tokenizer
    try:
        prompt_ids = encode_chat(model, record.chat, record.template_settings)
        ids = reply_ids(tokenizer, record)
    except UserError as error:
        raise UserError(f"{row.place}: {error}") from error
    if record.expect == "alarm":
        ends = list(accumulate(map(len, token_texts(tokenizer, ids, record.completion or ""))))
        ended = Outcome("runaway", min(bisect_right(ends, record.loop_starts_at_char or 0), len(ids) - 1))
    elif record.expect:
        ended = Outcome("healthy")
    else:
        # Labels that came with the row were counted in the tokens of the model that wrote it.
        written = len(record.token_ids or record.labels or ids)
        limit = cap_of(row, cap)
        finish = record.finish or (limit and ("length" if written >= NEARLY * limit else "eos"))
        ended = outcome(ids, ended_by_itself=finish == "eos", hit_cap=finish in ("length", "context"))
    return Example(row, prompt_ids, ids, _labels(record, ids), ended)


def _labels(record: Record, ids: list[int]) -> NDArray[np.float64] | None:
    """The row's own, which may use another window, if they are for these very tokens."""
    if record.labels and record.token_ids == ids and None not in record.labels:
        return np.array(record.labels)
    return token_labels(ids)
