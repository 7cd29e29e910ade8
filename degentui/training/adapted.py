"""Making an adapted probe: LoRA training, then the alarm on the adapted states."""

import dataclasses
from collections.abc import Sequence

import msgspec

from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.model.team import Team
from degentui.probe.adapter import adapter_of
from degentui.probe.heads import Heads
from degentui.probe.matching import check_fit
from degentui.probe.probe import Probe
from degentui.records.events import Emit
from degentui.records.settings import Recipe
from degentui.training.checkpoint import Checkpoint
from degentui.training.examples import Example
from degentui.training.fit import fit_probe
from degentui.training.lora import Trainer
from degentui.training.splits import labelled_splits, require_outcomes
from degentui.training.states import chosen_block


class Training:
    def __init__(
        self,
        model: Model,
        block: int | None,
        examples: Sequence[Example],
        corpus: str,
        recipe: Recipe,
        team: Team,
        start: Probe | None = None,
    ) -> None:
        """Refuses, now, whatever would fail after the long work."""
        heads = None
        if start:
            check_fit(start, model)
            if not isinstance(start.heads, Heads) or start.adapter or block not in (None, start.card.block):
                raise UserError(f"Probe {start.name} is not a frozen one at that block. Change --start-from.")
            block, heads = start.card.block, start.heads
        self._block = chosen_block(model, block)
        self._train, self._validation = labelled_splits(examples, corpus)
        require_outcomes(examples, corpus)
        self._examples, self._corpus, self._recipe = examples, corpus, recipe
        self._seen = start.fitted_prompts if start else frozenset()
        self._trainer = Trainer(model, self._block, recipe, team, heads)

    def run(self, checkpoint: Checkpoint, emit: Emit) -> None:
        self._trainer.train(self._train, self._validation, checkpoint, emit)

    def to_probe(self, extra: Sequence[Example], emit: Emit) -> Probe:
        """Thresholds and figures come from prompts that the adapter never trained on, `extra` among them."""
        trainer, trained_on = self._trainer, frozenset(example.key for example in self._train)
        examples, heads = [*self._examples, *extra], trainer.heads.cpu()
        probe = fit_probe(trainer.adapted, self._block, examples, self._corpus, emit, heads, trained_on)
        training = {"recipe": msgspec.to_builtins(self._recipe), "validations": trainer.history}
        probe = probe.with_card(kind="adapted", fitted_on=probe.card.fitted_on | training)
        prompts = probe.fitted_prompts | self._seen
        return dataclasses.replace(probe, adapter=adapter_of(trainer.adapted), fitted_prompts=prompts)
