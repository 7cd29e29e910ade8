"""Comparing blocks by the gauge that each can carry."""

from collections.abc import Sequence
from typing import Any

import torch

from degentui.model.loading import Model
from degentui.model.team import Team
from degentui.probe.heads import Heads
from degentui.records.events import Emit, Progress
from degentui.records.settings import Recipe
from degentui.training.examples import Example
from degentui.training.gauge_figures import GaugeTally
from degentui.training.lora import Trainer
from degentui.training.regression import fit_gauge
from degentui.training.states import States


def sweep(
    model: Model,
    blocks: Sequence[int],
    train: Sequence[Example],
    validation: Sequence[Example],
    recipe: Recipe | None,
    emit: Emit,
) -> list[dict[str, Any]]:
    """Each reply is read once for all the frozen gauges. With a `recipe`, each block also gets LoRA."""
    sample = States(model, blocks, emit, kept_bytes=0).sample(train, "Reading the training split")
    frozen = []
    for done, hidden in enumerate(sample.hidden):
        emit(Progress("Fitting", done, len(blocks)))
        frozen.append(fit_gauge(train, sample.positions, hidden))
    del sample
    results = _measure(model, blocks, frozen, validation, "frozen", emit)
    for block in blocks if recipe else ():
        assert recipe
        trainer = Trainer(model, block, recipe, Team())
        trainer.train(train, validation, None, emit)
        results += _measure(trainer.adapted, [block], [trainer.heads.cpu()], validation, "adapted", emit)
    return results


@torch.no_grad()
def _measure(
    model: Model,
    blocks: Sequence[int],
    heads: Sequence[Heads],
    examples: Sequence[Example],
    kind: str,
    emit: Emit,
) -> list[dict[str, Any]]:
    tallies = [GaugeTally() for _ in blocks]
    reading = States(model, blocks, emit, kept_bytes=0).of_each(examples, "Reading the validation split")
    for example, states in zip(examples, reading, strict=True):
        assert example.labels is not None
        for tally, block_heads, hidden in zip(tallies, heads, states, strict=True):
            tally.add(example.labels, block_heads(hidden)[:, 0])
    return [
        {"block": block, "kind": kind, **tally.figures()}
        for block, tally in zip(blocks, tallies, strict=True)
    ]
