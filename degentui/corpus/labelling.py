"""Adding the write-up's label to rows."""

from typing import Any, NamedTuple

from msgspec import structs
from tokenizers import Tokenizer

from degentui.corpus.rows import Row
from degentui.corpus.tokens import reply_ids, with_tokens
from degentui.repetition.label import token_labels


class LabelRule(NamedTuple):
    tokenizer: str
    window: int
    ngram: int
    threshold: float


def unlabelled(row: Row) -> Row:
    """The row without the labels that are about to be replaced, which can fill gigabytes."""
    if not row.has_text or row.record.labels is None:
        return row
    return Row(row.place, structs.replace(row.record, labels=None), {**row.fields, "labels": None})


def labelled(row: Row, tokenizer: Tokenizer, rule: LabelRule) -> dict[str, Any]:
    ids = reply_ids(tokenizer, row.record)
    labels = token_labels(ids, rule.window, rule.ngram)
    return {
        **with_tokens(row.fields, ids),
        "labels": [None] * len(ids) if labels is None else labels.tolist(),
        "degenerating": labels is not None and bool(labels.max() >= rule.threshold),
        "labelled_by": rule._asdict(),
    }
