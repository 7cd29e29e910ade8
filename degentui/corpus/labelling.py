"""Adding the write-up's label to rows."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from degentui.corpus.rows import Row
from degentui.corpus.tokens import replies_ids, with_tokens
from degentui.repetition.label import token_labels

ROWS_AT_ONCE = 128


class LabelRule(NamedTuple):
    tokenizer: str
    window: int
    ngram: int
    threshold: float


def labelled(
    rows: Iterable[Row], tokenizer: Tokenizer, rule: LabelRule
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each row, with the fields to write. The tokenizer works on the next rows meanwhile."""

    def tokenised(some: Sequence[Row]) -> list[tuple[Row, list[int]]]:
        return list(zip(some, replies_ids(tokenizer, [row.record for row in some]), strict=True))

    stream = iter(rows)
    with ThreadPoolExecutor(1) as beside:
        pending = beside.submit(tokenised, list(islice(stream, ROWS_AT_ONCE)))
        while True:
            following = beside.submit(tokenised, list(islice(stream, ROWS_AT_ONCE)))
            if not (ready := pending.result()):
                return
            yield from (
                (row, _with_labels(row, ids, rule) if row.has_text else row.fields) for row, ids in ready
            )
            pending = following


def _with_labels(row: Row, ids: list[int], rule: LabelRule) -> dict[str, Any]:
    labels = token_labels(ids, rule.window, rule.ngram)
    return {
        **with_tokens(row.fields, ids),
        "labels": [None] * len(ids) if labels is None else labels.tolist(),
        "degenerating": labels is not None and bool(labels.max() >= rule.threshold),
        "labelled_by": rule._asdict(),
    }
