"""Corpus rows as one model sees them: token ids, labels and outcome."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from degentui.corpus.rows import Row
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.model.text import Detokenizer, encode_chat
from degentui.records.generation import Record
from degentui.repetition.label import token_labels
from degentui.repetition.outcome import Outcome, outcome


class Example(NamedTuple):
    prompt_ids: list[int]
    reply_ids: list[int]
    labels: NDArray[np.float64] | None
    outcome: Outcome


def to_example(model: Model, row: Row, cap: int | None = None) -> Example:
    """`cap` is the replies' token limit, for rows that do not say why they ended."""
    prompt_ids, reply_ids = encode_chat(model, row.record.chat), _reply_ids(model, row.record)
    if (size := len(prompt_ids) + len(reply_ids)) > model.context_size:
        raise UserError(
            f"{row.place}: its {size:,} tokens exceed the context of {model.context_size:,}. Remove it."
        )
    finish = row.record.finish
    if finish is None:
        if cap is None:
            raise UserError(f"{row.place}: it has no `finish`. Give the replies' token limit with --cap.")
        finish = "length" if len(reply_ids) >= cap else "eos"
    ended = outcome(reply_ids, ended_by_itself=finish == "eos", hit_cap=finish in ("length", "context"))
    return Example(prompt_ids, reply_ids, token_labels(reply_ids), ended)


def _reply_ids(model: Model, record: Record) -> list[int]:
    """The row's own ids if they spell its text in this model's vocabulary, whichever model wrote them."""
    ids, text = record.token_ids, record.completion or ""
    if ids and max(ids) < len(model.tokenizer) and "".join(map(Detokenizer(model).add, ids)) == text:
        return ids
    fresh: list[int] = model.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
    return fresh
