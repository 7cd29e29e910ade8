"""A model together with the probe that watches it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from degentui.engine.hidden_states import read_reply
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.probe.adapter import with_adapter
from degentui.probe.folder import Probe
from degentui.probe.heads import NO_READING, Reading
from degentui.records.events import ScoredBy
from degentui.repetition.alarm import AlarmRule


class ReadReply(NamedTuple):
    readings: list[Reading]
    logprobs: list[float]  # these two are the plain model's, and empty unless asked for
    entropies: list[float]


class Watched:
    def __init__(self, model: Model, probe: Probe | None = None) -> None:
        """Without a probe, the text rule alone alarms. An adapted one needs the model not yet packed."""
        self.model, self.probe = model, probe
        self.adapted: Model | None = None  # the twin that an adapted probe reads
        self.rule = AlarmRule()
        if probe:
            check_fit(probe, model)
            probe.heads.to(model.network.device)
            if probe.adapter:
                self.adapted = with_adapter(model, probe.card.block, probe.adapter)
            self.rule = AlarmRule(probe.card.thresholds[0].risk, probe.judge.risks)

    @property
    def scored_by(self) -> ScoredBy:
        model, probe = self.model, self.probe
        if probe is None:
            return ScoredBy(model.name, model.revision)
        return ScoredBy(
            model.name, model.revision, probe.name, probe.card.kind, probe.card.block, self.rule.threshold
        )

    @torch.inference_mode()
    def read(self, prompt_ids: Sequence[int], reply_ids: Sequence[int], probabilities: bool) -> ReadReply:
        """For a reply that is already written."""
        blocks = [self.probe.card.block] if self.probe else []
        plain_blocks = [] if self.adapted else blocks
        hidden, logprobs, entropies = read_reply(
            self.model, prompt_ids, reply_ids, plain_blocks, probabilities
        )
        if self.adapted:
            hidden = read_reply(self.adapted, prompt_ids, reply_ids, blocks).hidden
        readings = self.probe.heads.read(hidden[0]) if self.probe else [NO_READING] * len(reply_ids)
        return ReadReply(readings, logprobs, entropies)


def check_fit(probe: Probe, model: Model) -> None:
    card = probe.card
    if card.fingerprint != model.fingerprint:
        other = "other weights of that name" if card.model == model.name else card.model
        raise UserError(
            f"Probe {probe.name} does not fit {model.name}: it was made for {other}. "
            "Change --model, or make one with `degentui probe fit`."
        )
    if card.block >= len(model.blocks):
        raise UserError(f"Probe {probe.name} reads block {card.block}, which the model lacks. Fit it again.")
