"""A corpus's hidden states, in memory that does not grow with the corpus."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from degentui.engine.hidden_states import read_reply
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.records.events import Emit, Progress
from degentui.training.examples import Example

DEPTH = 0.6  # the default block, as a share of the model's depth
SAMPLE_BYTES = 2 * 2**30
MOST_SAMPLED = 250_000
KEPT_BYTES = 2 * 2**30
STORED_AS = torch.bfloat16


class Sample(NamedTuple):
    """Some of the tokens of some examples."""

    positions: list[Tensor]  # for each example
    hidden: list[Tensor]  # for each block: [all those tokens, hidden]


def chosen_block(model: Model, block: int | None) -> int:
    if block is not None and block >= len(model.blocks):
        raise UserError(
            f"{model.name} has blocks 0 to {len(model.blocks) - 1}, and no block {block}. Choose another."
        )
    return int(DEPTH * len(model.blocks)) if block is None else block


class States:
    """Keeps the first states that it reads for the next pass, and reads the others again."""

    def __init__(self, model: Model, blocks: Sequence[int], emit: Emit, kept_bytes: int = KEPT_BYTES) -> None:
        self._model, self._blocks, self._emit, self._room = model, blocks, emit, kept_bytes
        self._kept: dict[int, tuple[Example, list[Tensor]]] = {}  # holding an example keeps its id its own

    def of_each(self, examples: Sequence[Example], label: str) -> Iterator[list[Tensor]]:
        total, done = sum(len(example.reply_ids) for example in examples), 0
        for example in examples:
            self._emit(Progress(label, done, total))
            yield self._kept[id(example)][1] if id(example) in self._kept else self._read(example)
            done += len(example.reply_ids)

    def sample(self, examples: Sequence[Example], label: str, most: int = MOST_SAMPLED) -> Sample:
        size = self._model.hidden_size
        total = sum(len(example.reply_ids) for example in examples)
        count = min(total, most, SAMPLE_BYTES // (len(self._blocks) * size * STORED_AS.itemsize))
        # Random, since a fixed stride could keep to one token of a loop's cycle.
        chosen = torch.randperm(total, generator=torch.Generator().manual_seed(0)) < count
        positions = [mask.nonzero()[:, 0] for mask in chosen.split([len(e.reply_ids) for e in examples])]
        hidden, filled = [torch.empty(count, size, dtype=STORED_AS) for _ in self._blocks], 0
        for picked, states in zip(positions, self.of_each(examples, label), strict=True):
            for sampled, block_states in zip(hidden, states, strict=True):
                sampled[filled : filled + len(picked)] = block_states[picked]
            filled += len(picked)
        return Sample(positions, hidden)

    @torch.no_grad()
    def _read(self, example: Example) -> list[Tensor]:
        passage = read_reply(self._model, example.prompt_ids, example.reply_ids, self._blocks)
        states = [hidden.to("cpu", STORED_AS, copy=True) for hidden in passage.hidden]
        if not all(hidden.isfinite().all() for hidden in states):
            raise UserError(f"{example.row.place}: the model's states are not numbers. Try --dtype float32.")
        if (size := sum(hidden.nbytes for hidden in states)) <= self._room:
            self._kept[id(example)], self._room = (example, states), self._room - size
        return states
