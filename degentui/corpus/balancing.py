"""Downsampling clean replies, and dealing what is left into three splits."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from degentui.corpus.prompts import prompt_key
from degentui.corpus.rows import Row
from degentui.corpus.spool import Spool
from degentui.records.generation import SPLITS, VERSION, Split
from degentui.records.measures import DEGENERATING

RATIO = 1.6
SEED = 42
SHARES: dict[Split, float] = {"train": 0.8, "validation": 0.1, "test": 0.1}


class Candidate(NamedTuple):
    """A labelled row."""

    number: int
    positive: bool
    source: str
    chat: int  # what all the turns and samples of one chat have in common
    fields: Callable[[], dict[str, Any]]  # reads it back from disk

    def record(self, split: Split) -> dict[str, Any]:
        return {"version": VERSION, **self.fields(), "degenerating": self.positive, "split": split}


Chat = list[Candidate]


def to_candidate(number: int, row: Row, kept: Spool[dict[str, Any]]) -> Candidate | None:
    """None for a row with no labelled token."""
    record = row.record
    labels = [label for label in record.labels or () if label is not None]
    if not labels or not row.has_text:
        return None
    positive = max(labels) >= DEGENERATING if record.degenerating is None else record.degenerating
    kept.append(row.fields)
    fields = partial(kept.__getitem__, len(kept) - 1)
    return Candidate(number, positive, record.source or "unknown", prompt_key(record), fields)


def downsample(candidates: Sequence[Candidate], ratio: float, rng: random.Random) -> list[Candidate]:
    positives = [candidate for candidate in candidates if candidate.positive]
    negatives = [candidate for candidate in candidates if not candidate.positive]
    return sorted(positives + rng.sample(negatives, round(min(ratio * len(positives), len(negatives)))))


def deal(candidates: Sequence[Candidate], rng: random.Random) -> dict[Split, list[Candidate]]:
    """Whole chats go to the split that is furthest behind its share of their classes."""
    by_chat: defaultdict[int, Chat] = defaultdict(list)
    for candidate in candidates:
        by_chat[candidate.chat].append(candidate)
    chats = rng.sample(list(by_chat.values()), len(by_chat))
    # The small ones come last, to even things out. Dealing one source after another spreads each of them too.
    chats.sort(key=lambda chat: (-len(chat), chat[0].source))
    dealt: dict[Split, list[Chat]] = {split: [] for split in SPLITS}
    held: dict[Split, Counter[bool]] = {split: Counter() for split in SPLITS}
    for chat in chats:
        classes = Counter(candidate.positive for candidate in chat)
        fullness = {
            split: sum(count * (held[split][kind] + count / 2) for kind, count in classes.items()) / share
            for split, share in SHARES.items()
        }
        emptiest = min(SPLITS, key=fullness.__getitem__)
        dealt[emptiest].append(chat)
        held[emptiest] += classes
    _give_each_split_both_classes(dealt)
    return {split: sorted(candidate for chat in dealt[split] for candidate in chat) for split in SPLITS}


def _give_each_split_both_classes(dealt: dict[Split, list[Chat]]) -> None:
    """A tenth of a small corpus rounds to nothing, and nothing can be measured on that."""

    def chats_with(positive: bool, split: Split) -> list[Chat]:
        return [chat for chat in dealt[split] if any(candidate.positive == positive for candidate in chat)]

    for positive in (True, False):
        for split in SPLITS[1:]:
            if not chats_with(positive, split) and len(spare := chats_with(positive, "train")) > 1:
                dealt["train"].remove(spare[-1])
                dealt[split].append(spare[-1])
