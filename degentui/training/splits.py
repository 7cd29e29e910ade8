"""Keeping fitting, choosing and reporting on separate prompts."""

from collections.abc import Sequence
from typing import TypeVar

from degentui.errors import UserError
from degentui.training.examples import Example

T = TypeVar("T")

FOLDS = 5


def deal_folds(examples: Sequence[Example]) -> list[int]:
    """Deals prompts out in turn, sorted by outcome, so a prompt has one fold and a fold a fair mix."""
    by_outcome = sorted(examples, key=lambda example: example.outcome.kind)
    prompts = dict.fromkeys(example.key for example in by_outcome)
    fold_of = {prompt: position % FOLDS for position, prompt in enumerate(prompts)}
    return [fold_of[example.key] for example in examples]


def outside(fold: int, folds: Sequence[int], items: Sequence[T]) -> list[T]:
    return [item for item, own in zip(items, folds, strict=True) if own != fold]


def labelled_splits(examples: Sequence[Example], corpus: str) -> tuple[list[Example], list[Example]]:
    """The corpus's own train and validation splits. Where it has none, a fifth of its prompts validate."""
    require_labels(examples, corpus)
    held = {example.key for example in examples if example.row.record.split == "validation"}
    labelled = [example for example in examples if example.labels is not None]
    if not held:
        held = {
            example.key for example, fold in zip(labelled, deal_folds(labelled), strict=True) if fold == 0
        }
    train = [example for example in labelled if example.key not in held]
    validation = [example for example in labelled if example.key in held]
    require_labels(train, f"The training split of {corpus}")
    require_labels(validation, f"The validation split of {corpus}")
    return train, validation


def require_labels(examples: Sequence[Example], what: str) -> None:
    if all(example.labels is None for example in examples):
        raise UserError(f"{what} has no labelled token: no reply in it has 256 tokens. Add longer replies.")


def require_outcomes(examples: Sequence[Example], corpus: str) -> None:
    """Whichever fold is held out, the others must have both kinds of reply."""
    folds = deal_folds(examples)
    for kind, meaning in (("runaway", "repeat until the token limit"), ("healthy", "end by themselves")):
        if len({fold for fold, each in zip(folds, examples, strict=True) if each.outcome.kind == kind}) < 2:
            raise UserError(
                f"{corpus} has too few {kind} replies, ones that {meaning}. Add some, to several prompts."
                " A runaway needs 256 tokens at least."
            )
