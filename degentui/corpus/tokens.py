"""A reply's tokens, with a tokenizer alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from degentui.errors import UserError, first_line
from degentui.model.hub import tokenizer_file
from degentui.model.thinking import mark_texts
from degentui.records.generation import PER_TOKEN, Record
from degentui.records.printable import REPLACEMENT

DERIVED = frozenset({"alarm_at", "loop_start", "scored_by", "degenerating", "labelled_by"})
LARGEST_ID = 2**32 - 1


def load_tokenizer(name: str, revision: str | None = None) -> Tokenizer:
    path = tokenizer_file(name, revision)
    try:
        tokenizer: Tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"Cannot read {path}: {first_line(error)}. Download it again.") from error
    return tokenizer


def reply_ids(tokenizer: Tokenizer, record: Record) -> list[int]:
    return replies_ids(tokenizer, [record])[0]


def replies_ids(tokenizer: Tokenizer, records: Sequence[Record]) -> list[list[int]]:
    """A row's own ids if they spell its text in this vocabulary, whichever model wrote them."""

    def known(ids: list[int] | None) -> list[int]:
        largest = max(ids or [LARGEST_ID + 1])
        return ids if ids and largest <= LARGEST_ID and tokenizer.id_to_token(largest) is not None else []

    own, texts = [known(each.token_ids) for each in records], [each.completion or "" for each in records]
    triples = enumerate(zip(own, tokenizer.decode_batch(own), texts, strict=True))
    afresh = [
        at for at, (ids, spelt, text) in triples if spelt != text and not _spelling(tokenizer, ids, text)
    ]
    with _as_text(tokenizer):
        encoded = tokenizer.encode_batch_fast([texts[at] for at in afresh], add_special_tokens=False)
    for at, encoding in zip(afresh, encoded, strict=True):
        own[at] = encoding.ids
    return own


def token_texts(tokenizer: Tokenizer, ids: Sequence[int], completion: str) -> list[str]:
    """The text that each of `reply_ids` adds. A character split over tokens comes with the last of them."""
    if not ids:
        return []
    if texts := _spelling(tokenizer, ids, completion):
        return texts
    # A tokenizer that normalises does not decode to the text that it read, but it knows where each token was.
    with _as_text(tokenizer):
        offsets = tokenizer.encode(completion, add_special_tokens=False).offsets
    starts = [start for start, _ in offsets[1 : len(ids)]]
    cuts = [0, *accumulate(starts, max), *[len(completion)] * (len(ids) - len(starts))]
    return [completion[start:end] for start, end in pairwise(cuts)]


def with_tokens(fields: dict[str, Any], ids: Sequence[int]) -> dict[str, Any]:
    """The row with these ids, less whatever was counted in other ones."""
    if fields.get("token_ids") == list(ids):
        return dict(fields)
    stale = DERIVED | {key for key in PER_TOKEN if isinstance(fields.get(key), list)}
    return {**{key: value for key, value in fields.items() if key not in stale}, "token_ids": list(ids)}


@contextmanager
def _as_text(tokenizer: Tokenizer) -> Iterator[None]:
    """A special token's name in a reply stays text."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    before, tokenizer.encode_special_tokens = tokenizer.encode_special_tokens, True
    try:
        yield
    finally:
        tokenizer.encode_special_tokens = before


def _spelling(tokenizer: Tokenizer, ids: Sequence[int], text: str) -> list[str] | None:
    """Each token's share of `text`, or None if they spell something else."""
    if not ids:
        return None
    # Engines differ in which special tokens they print: none, the marks around thinking, or all.
    for skip_special, marks in ((True, {}), (True, mark_texts(tokenizer)), (False, {})):
        stream = DecodeStream(skip_special_tokens=skip_special)
        try:
            texts = [stream.step(tokenizer, token_id) or marks.get(token_id, "") for token_id in ids]
        except Exception:  # another vocabulary's ids can be bytes that no text has
            return None
        spelt = "".join(texts)
        if spelt == text:
            return texts
        if spelt == text + texts[-1] and ids[-1] in tokenizer.get_added_tokens_decoder():  # the end token
            return [*texts[:-1], ""]
        if text.startswith(spelt):  # the stream holds back a reply's end if it is cut in mid-character
            whole = tokenizer.decode(list(ids), skip_special_tokens=skip_special)
            if whole.rstrip(REPLACEMENT) == text.rstrip(REPLACEMENT):
                return [*texts[:-1], texts[-1] + text[len(spelt) :]]
    return None
