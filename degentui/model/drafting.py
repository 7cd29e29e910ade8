"""Guessing the next few tokens, from what followed the same words in this chat and in the bundled corpus.

A guess only ever saves time. The sampler still chooses every token.
"""

import gzip
from collections.abc import Sequence
from itertools import islice

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from degentui.folders import bundled

# The chance that a copy goes on, by the tokens that it has matched.
COPY_CHANCES = {6: 0.78, 4: 0.6, 3: 0.5, 2: 0.38, 1: 0.2}
WORTHWHILE = 0.13  # a guess adds nearly a tenth to a step, and twice that at `LOOK_BACK` tokens of context
MOST_GUESSES = 5  # the kernel takes six rows at a time
LOOK_BACK = 4096
LONGEST_PHRASE = 3
DOUBT = 1.5  # unseen sequels that a phrase is taken to have
LEAST_VOCABULARY = 10_000  # three tokens of a smaller one are no phrase
MULTIPLIER, HASH_BITS, TOKEN_BITS = 1_000_003, 42, 21
TEXTS_AT_ONCE = 64


class _Row(msgspec.Struct):
    completion: str


class Phrasebook:
    """The likeliest token after each run of up to three."""

    def __init__(self, texts: Sequence[NDArray[np.int64]] = ()) -> None:
        # Once for each text, or a loop would outvote everything else.
        pairs = np.concatenate([np.zeros(0, dtype=np.int64), *map(_phrases_and_sequels, texts)])
        pairs, counts = np.unique(pairs, return_counts=True)
        starts = np.flatnonzero(np.diff(pairs >> TOKEN_BITS, prepend=-1))
        best = np.maximum.reduceat(counts << TOKEN_BITS | pairs % 2**TOKEN_BITS, starts)
        self._phrases, self._sequels = pairs[starts] >> TOKEN_BITS, (best % 2**TOKEN_BITS).astype(np.int32)
        self._chances = ((best >> TOKEN_BITS) / (np.add.reduceat(counts, starts) + DOUBT)).astype(np.float32)

    def sequel(self, text: str) -> dict[str, float]:
        """One token with its chance, or none. Here each character is a token."""
        best: dict[str, float] = {}
        phrase = 0
        for token in reversed(text[-LONGEST_PHRASE:]):
            phrase = (phrase * MULTIPLIER + ord(token) + 1) % 2**HASH_BITS
            at = int(self._phrases.searchsorted(phrase))
            if at == len(self._phrases) or self._phrases[at] != phrase:
                break
            if (chance := float(self._chances[at])) > max(best.values(), default=0):
                best = {chr(self._sequels[at]): chance}
        return best


def bundled_phrasebook(tokenizer: Tokenizer) -> Phrasebook:
    texts: list[NDArray[np.int64]] = []
    if tokenizer.get_vocab_size() >= LEAST_VOCABULARY:
        with gzip.open(bundled("probes") / "corpus.jsonl.gz") as lines:
            replies = (msgspec.json.decode(line, type=_Row).completion for line in lines)
            while some := list(islice(replies, TEXTS_AT_ONCE)):
                encoded = tokenizer.encode_batch_fast(some, add_special_tokens=False)
                texts += [np.array(each.ids, dtype=np.int64) for each in encoded]
    return Phrasebook(texts)


def draft(ids: Sequence[int], phrases: Phrasebook) -> list[int]:
    text = "".join(map(chr, ids[-LOOK_BACK:]))  # as a string, the search runs in C
    known, chance = len(text), 1.0
    worthwhile = WORTHWHILE * (1 + known / LOOK_BACK)
    for _ in range(MOST_GUESSES):
        sequels = phrases.sequel(text)
        for matched, copy_chance in COPY_CHANCES.items():
            if matched < len(text) and (found := text.rfind(text[-matched:], 0, known - 1)) >= 0:
                token = text[found + matched]
                sequels[token] = 1 - (1 - sequels.get(token, 0)) * (1 - copy_chance)
                break
        if (chance := chance * max(sequels.values(), default=0)) < worthwhile:
            break
        text += max(sequels, key=sequels.__getitem__)
    return list(map(ord, text[known:]))


def _phrases_and_sequels(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each distinct pair, as one number. A phrase is hashed from its last token back."""
    pairs, phrases = [], np.zeros(len(ids), dtype=np.int64)
    for length in range(1, LONGEST_PHRASE + 1):
        phrases = (phrases[1:] * MULTIPLIER + ids[:-length] + 1) % 2**HASH_BITS
        pairs.append(phrases << TOKEN_BITS | ids[length:])
    ordered = np.sort(np.concatenate(pairs))
    return ordered[np.diff(ordered, prepend=-1) > 0]
