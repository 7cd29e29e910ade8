"""The write-up's training: LoRA and the linear gauge together, on the mean squared error."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from degentui.engine.hidden_states import read_reply
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.model.team import Team
from degentui.probe.adapter import new_config, with_new_adapter
from degentui.probe.heads import Heads
from degentui.records.events import Emit, Notice, Progress
from degentui.records.settings import Recipe
from degentui.training.checkpoint import Checkpoint
from degentui.training.examples import Example

CLIP = 1.0
VALIDATIONS = 4  # in each epoch


class Trainer:
    """Its result is the same for any number of processes, and whether or not it was interrupted."""

    def __init__(
        self, model: Model, block: int, recipe: Recipe, team: Team, start: Heads | None = None
    ) -> None:
        torch.manual_seed(recipe.seed)
        self.adapted = with_new_adapter(
            model, block, new_config(model, recipe.rank, recipe.alpha, recipe.dropout)
        )
        self.heads = (start or Heads(model.hidden_size)).to(model.devices[block])
        self._block, self._recipe, self._team = block, recipe, team
        adapter = [weight for weight in self.adapted.network.parameters() if weight.requires_grad]
        self._weights = [*adapter, *self.heads.norm.parameters(), *self.heads.gauge.parameters()]
        self._optimiser = torch.optim.AdamW(self._weights, lr=recipe.learning_rate)
        self.history: list[dict[str, Any]] = []  # each validation
        self._step, self._best = 0, self._copy_weights()

    def train(
        self,
        train: Sequence[Example],
        validation: Sequence[Example],
        checkpoint: Checkpoint | None,
        emit: Emit,
    ) -> None:
        """Ends with the weights that did best on `validation`. Every example must have labels."""
        batches = list(self._batches(train))
        interval = math.ceil(len(batches) / self._recipe.epochs / VALIDATIONS)
        if checkpoint and (saved := checkpoint.load()):
            self._restore(saved)
            emit(Notice(f"Carrying on from step {self._step} of {len(batches)}."))
        for batch in batches[self._step :]:
            emit(Progress("Training", self._step, len(batches)))
            self._learn(batch)
            self._step += 1
            if validated := (self._step % interval == 0 or self._step == len(batches)):
                rmse = self._validate(validation)
                emit(Notice(f"Step {self._step} of {len(batches)}: validation RMSE {rmse:.4f}"))
            if checkpoint and self._team.leads and (validated or checkpoint.due):
                checkpoint.save(self._state())
        self._set_weights(self._best)

    def _batches(self, examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
        rng, size = random.Random(self._recipe.seed), self._recipe.batch_size
        for _ in range(self._recipe.epochs):
            shuffled = rng.sample(examples, len(examples))
            yield from (shuffled[start : start + size] for start in range(0, len(shuffled), size))

    def _learn(self, batch: Sequence[Example]) -> None:
        """One reply at a time, so memory does not depend on the batch's size, and nothing is padded."""
        for weight in self._weights:
            weight.grad = torch.zeros_like(weight)
        with _training(self.adapted):
            for position, example in self._team.share(list(enumerate(batch))):
                torch.manual_seed(hash((self._recipe.seed, self._step, position)))  # for dropout
                (self._squared_error(example) / _tokens(batch)).backward()
        for weight in self._weights:
            assert weight.grad is not None
            self._team.sum(weight.grad)
        if not torch.nn.utils.clip_grad_norm_(self._weights, CLIP).isfinite():
            raise UserError(f"Training diverged at step {self._step + 1}. Lower --learning-rate.")
        self._optimiser.step()

    def _squared_error(self, example: Example) -> Tensor:
        [hidden] = read_reply(self.adapted, example.prompt_ids, example.reply_ids, [self._block]).hidden
        labels = torch.tensor(example.labels, dtype=torch.float32, device=hidden.device)
        error: Tensor = (self.heads(hidden)[:, 0] - labels).square().sum()
        return error

    @torch.no_grad()
    def _validate(self, examples: Sequence[Example]) -> float:
        error = sum(float(self._squared_error(example)) for example in self._team.share(examples))
        rmse = round(math.sqrt(float(self._team.sum(torch.tensor(float(error)))) / _tokens(examples)), 6)
        if all(rmse < earlier["rmse"] for earlier in self.history):
            self._best = self._copy_weights()
        self.history.append({"step": self._step, "rmse": rmse})
        return rmse

    def _copy_weights(self) -> list[Tensor]:
        return [weight.detach().to("cpu", copy=True) for weight in self._weights]

    @torch.no_grad()
    def _set_weights(self, values: Sequence[Tensor]) -> None:
        for weight, value in zip(self._weights, values, strict=True):
            weight.copy_(value)

    def _state(self) -> dict[str, Any]:
        progress = {"step": self._step, "history": self.history, "best": self._best}
        return {**progress, "weights": self._copy_weights(), "optimiser": self._optimiser.state_dict()}

    def _restore(self, state: dict[str, Any]) -> None:
        self._step, self.history, self._best = state["step"], state["history"], state["best"]
        self._set_weights(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])


def _tokens(examples: Sequence[Example]) -> int:
    return sum(len(example.reply_ids) for example in examples)


@contextmanager
def _training(adapted: Model) -> Iterator[None]:
    """Only each block's input is kept for the backward pass, which computes the rest again."""
    network = adapted.network
    if network.supports_gradient_checkpointing:
        network.activation_checkpointing_enable(activation_checkpointing_kwargs={"use_reentrant": False})
    network.train()
    try:
        yield
    finally:
        network.eval()
