"""The GPU's decode step: the model and the probe in one compiled graph, on a static cache."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor

from degentui.errors import first_line
from degentui.model.agreement import TRIAL_TEXT, require_agreement
from degentui.model.context import Context, step
from degentui.model.loading import Model
from degentui.model.static_context import StaticContext, one_query_attention
from degentui.probe.heads import NO_READING, Reading
from degentui.probe.hook import reading_block
from degentui.probe.probe import Probe
from degentui.records.events import Emit, Notice, Progress

COMPILING = "Compiling the decode step, which can take a minute or two"
TRIAL_PROMPT = 4  # tokens of the trial text
READING_TOLERANCE = 0.1


class Stepped(NamedTuple):
    logits: Tensor
    reading: Reading


class CompiledStep:
    """CUDA graphs belong to the thread that recorded them, so one thread makes this and uses it."""

    def __init__(self, model: Model, probe: Probe | None) -> None:
        """`probe` is one that reads the model's own pass."""
        self.context = StaticContext(model)
        self._model, self._probe = model, probe
        self._token = torch.zeros(1, 1, dtype=torch.long, device=model.network.device)
        self._hidden = torch.zeros(1, model.hidden_size, device=model.network.device)
        # A graph replays no Python, so its inputs, and what the hook keeps, stay at fixed addresses.
        torch._dynamo.mark_static_address(self._token)
        torch._dynamo.mark_static_address(self._hidden)
        self._compiled_for = 0
        self._run: Callable[[], Tensor] = torch.compile(
            self._step, mode="reduce-overhead", fullgraph=True, dynamic=False
        )
        self.changes = ExitStack()  # to the model; closing it takes them back
        self.changes.enter_context(one_query_attention(model))
        if probe:
            self.changes.enter_context(reading_block(model.blocks[probe.card.block], self._keep))

    @property
    def must_compile(self) -> bool:
        """For the next token, since the cache has grown or is about to."""
        return len(self.context.ids) >= self._compiled_for

    @torch.no_grad()
    def add(self, token_id: int) -> Stepped:
        """The logits come to the host with the reading, in the one wait for the GPU that a token needs."""
        with self.context.reading([token_id]):
            self.context.make_room(len(self.context.ids) + 1)
            self._token.fill_(token_id)
            output = self._run().cpu()
        self._compiled_for = self.context.room
        if not self._probe:
            return Stepped(output, NO_READING)
        return Stepped(output[:-2], *self._probe.heads.rounded(output[None, -2:]))

    def _keep(self, hidden: Tensor) -> None:
        self._hidden.copy_(hidden[-1:])

    def _step(self) -> Tensor:
        logits = step(self._model, self.context.cache, self._token)[0, 0]
        return torch.cat([logits, self._probe.heads(self._hidden)[0]]) if self._probe else logits


def checked_step(model: Model, probe: Probe | None, emit: Emit) -> CompiledStep | None:
    """None, with a notice, if the step cannot be compiled here or disagrees with the plain one."""
    emit(Progress(COMPILING))
    compiled = None
    try:
        compiled = CompiledStep(model, probe)
        with warnings.catch_warnings(action="ignore"):  # the compiler's advice on precision
            _compare(compiled, model, probe)
    except Exception as error:  # compilers fail in many ways, and none of them is a reason not to chat
        if compiled:
            compiled.changes.close()
        emit(
            Notice(f"Decoding on the plain, slower path. The fast one failed its check: {first_line(error)}")
        )
        return None
    compiled.context.clear()
    return compiled


def _compare(compiled: CompiledStep, model: Model, probe: Probe | None) -> None:
    """Twice over, with a rewind between. The first steps warm the graph up, and the later ones replay it."""
    ids = model.tokenizer.encode(TRIAL_TEXT)[: model.context_size]
    hidden: list[Tensor] = []
    with reading_block(model.blocks[probe.card.block if probe else 0], hidden.append):
        logits = Context(model).read(ids, len(ids) - TRIAL_PROMPT)
    readings = probe.heads.read(hidden[0][TRIAL_PROMPT:]) if probe else [NO_READING] * len(logits)
    compiled.context.read(ids[:TRIAL_PROMPT])
    for _ in range(2):
        compiled.context.keep(TRIAL_PROMPT)
        steps = [compiled.add(token_id) for token_id in ids[TRIAL_PROMPT:]]
        require_agreement(torch.stack([each.logits for each in steps]), logits)
        for each, plain in zip(steps, readings, strict=True):
            if abs(each.reading.signal - plain.signal) > READING_TOLERANCE:
                raise ValueError(f"the probe reads {each.reading.signal:.2f} for {plain.signal:.2f}")
