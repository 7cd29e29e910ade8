"""A reply's tokens, with a tokenizer alone."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from tokenizers import Encoding, Tokenizer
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
    """The row's own ids if they spell its text in this vocabulary, whichever model wrote them."""
    ids, text = record.token_ids, record.completion or ""
    known = ids and max(ids) <= LARGEST_ID and tokenizer.id_to_token(max(ids)) is not None
    if ids and known and (tokenizer.decode(ids) == text or _spelling(tokenizer, ids, text)):
        return ids
    return list(_encode(tokenizer, text).ids)


def token_texts(tokenizer: Tokenizer, ids: Sequence[int], completion: str) -> list[str]:
    """The text that each of `reply_ids` adds. A character split over tokens comes with the last of them."""
    if not ids:
        return []
    if texts := _spelling(tokenizer, ids, completion):
        return texts
    # A tokenizer that normalises does not decode to the text that it read, but it knows where each token was.
    starts = [start for start, _ in _encode(tokenizer, completion).offsets[1 : len(ids)]]
    cuts = [0, *accumulate(starts, max), *[len(completion)] * (len(ids) - len(starts))]
    return [completion[start:end] for start, end in pairwise(cuts)]


def with_tokens(fields: dict[str, Any], ids: Sequence[int]) -> dict[str, Any]:
    """The row with these ids, less whatever was counted in other ones."""
    if fields.get("token_ids") == list(ids):
        return dict(fields)
    stale = DERIVED | {key for key in PER_TOKEN if isinstance(fields.get(key), list)}
    return {**{key: value for key, value in fields.items() if key not in stale}, "token_ids": list(ids)}


def _encode(tokenizer: Tokenizer, text: str) -> Encoding:
    """A special token's name in a reply stays text."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    before, tokenizer.encode_special_tokens = tokenizer.encode_special_tokens, True
    try:
        encoding: Encoding = tokenizer.encode(text, add_special_tokens=False)
    finally:
        tokenizer.encode_special_tokens = before
    return encoding


def _spelling(tokenizer: Tokenizer, ids: Sequence[int], text: str) -> list[str] | None:
    """Each token's share of `text`, or None if they spell something else."""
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
