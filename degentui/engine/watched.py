"""A model together with the probe that watches it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
from torch import Tensor

from degentui.engine.compiled_step import CompiledStep, checked_step
from degentui.engine.hidden_states import read_reply
from degentui.errors import UserError
from degentui.model import cpu_fast_path
from degentui.model.context import Context
from degentui.model.drafting import Phrasebook, bundled_phrasebook
from degentui.model.loading import Model, ready_for
from degentui.model.static_context import can_be_static
from degentui.model.text import encode_chat
from degentui.model.twin import twin
from degentui.probe.adapter import with_adapter
from degentui.probe.heads import NO_READING, Heads, Reading
from degentui.probe.hook import reading_block
from degentui.probe.matching import check_fit
from degentui.probe.probe import Probe
from degentui.probe.steering import loop_direction
from degentui.records.events import Emit, Message, ScoredBy, ignore
from degentui.records.settings import Sampling, Use
from degentui.repetition.alarm import AlarmRule

COMPILED_ON = ("cuda",)


class Prompt(NamedTuple):
    ids: list[int]  # what the reply follows
    scored_ids: list[int]  # the same, as the probe expects it


class ReadReply(NamedTuple):
    readings: list[Reading]
    logprobs: list[float]  # these two are the plain model's, and empty unless asked for
    entropies: list[float]
    states: dict[int, Tensor]  # by block
    adapted_states: dict[int, Tensor]  # with the probe's adapter, which ends at the probe's block


class Watched:
    def __init__(self, model: Model, probe: Probe | None = None) -> None:
        """Without a probe, the text rule alone alarms. A twin needs the model not yet packed."""
        self.model, self.probe = model, probe
        self.twin: Model | None = None  # for a probe with an adapter, or with prompts of its own
        self.compiled: CompiledStep | None = None
        self.phrases = Phrasebook()
        self.rule = AlarmRule()
        if probe:
            check_fit(probe, model)
            probe.heads.to(model.devices[probe.card.block])
            if probe.adapter:
                self.twin = with_adapter(model, probe.card.block, probe.adapter)
            elif probe.origin == "PREWARN":
                self.twin = twin(model, probe.card.block)
            judge = probe.judge.risks if probe.judge else None
            self.rule = AlarmRule(
                probe.card.thresholds[0].risk, judge, probe.card.weighing, one_head=judge is None
            )

    def speed_up(self, use: Use, emit: Emit = ignore) -> None:
        """Takes this device's fast path, if the model has one. It changes the model in place."""
        guesses = use == "chat" and (self.model.packed or cpu_fast_path.applies_to(self.model.network, use))
        with ThreadPoolExecutor(1) as beside:
            phrases = guesses and beside.submit(bundled_phrasebook, self.model.tokenizer.backend_tokenizer)
            self.twin = self.twin and ready_for(use, self.twin, emit)
            self.model = ready_for(use, self.model, emit)
        self.phrases = phrases.result() if phrases else self.phrases
        if use == "chat" and self.model.network.device.type in COMPILED_ON and can_be_static(self.model):
            self.compiled = checked_step(self.model, None if self.twin else self.probe, emit)

    @property
    def scored_by(self) -> ScoredBy:
        model, probe = self.model, self.probe
        if probe is None:
            return ScoredBy(model.name, model.revision)
        card, threshold = probe.card, self.rule.threshold
        return ScoredBy(
            model.name, model.revision, probe.name, card.kind, card.block, threshold, probe.origin
        )

    def loop_direction(self) -> Tensor:
        if not self.probe or self.twin or not isinstance(self.probe.heads, Heads):
            raise UserError(
                "--steer needs a frozen probe of degentui's own, which reads the model's own states."
            )
        return loop_direction(self.probe.heads)

    def prompt(self, chat: Sequence[Message], sampling: Sampling | None = None) -> Prompt:
        """PREWARN's thresholds were set for one user turn, with no BOS token, so that is what it reads."""
        ids = encode_chat(self.model, chat, sampling)
        if not self.probe or self.probe.origin != "PREWARN":
            return Prompt(ids, ids)
        alone = encode_chat(self.model, chat[-1:], sampling)
        return Prompt(ids, alone[1:] if alone[:1] == [self.model.tokenizer.bos_token_id] else alone)

    @torch.inference_mode()
    def read(
        self, prompt: Prompt, reply_ids: Sequence[int], probabilities: bool, blocks: Sequence[int] = ()
    ) -> ReadReply:
        """For a reply that is already written. The states of `blocks` come from the same passes."""
        own = [self.probe.card.block] if self.probe else []
        plain_blocks = [*blocks, *([] if self.twin else own)]
        hidden, logprobs, entropies = read_reply(
            self.model, prompt.ids, reply_ids, plain_blocks, probabilities
        )
        states, adapted = dict(zip(blocks, hidden, strict=False)), {}
        if self.probe and self.twin:
            reached = [block for block in blocks if self.probe.adapter and block <= own[0]]
            hidden = read_reply(self.twin, prompt.scored_ids, reply_ids, [*reached, *own]).hidden
            adapted = dict(zip(reached, hidden, strict=False))
        readings = self.probe.heads.read(hidden[-1]) if self.probe else [NO_READING] * len(reply_ids)
        return ReadReply(readings, logprobs, entropies, states, adapted)

    def read_in_twin(self, context: Context, ids: Sequence[int], newest: int) -> list[Reading]:
        """For the `newest` of a growing text's `ids`. The twin's `context` holds the others, or most."""
        assert self.twin and self.probe
        hidden: list[Tensor] = []
        with reading_block(self.twin.blocks[self.probe.card.block], hidden.append):
            context.read_towards(ids, len(ids), afresh=newest)
        return self.probe.heads.read(hidden[-1][-newest:])
