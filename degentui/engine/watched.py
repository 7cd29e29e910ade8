"""A model together with the probe that watches it."""

from dataclasses import dataclass

from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.probe.folder import Probe
from degentui.records.events import ScoredBy
from degentui.repetition.alarm import AlarmRule


@dataclass(frozen=True)
class Watched:
    model: Model
    probe: Probe | None = None  # without one, the text rule alone raises the alarm

    def __post_init__(self) -> None:
        if self.probe is None:
            return
        card = self.probe.card
        if card.fingerprint != self.model.fingerprint:
            other = "other weights of that name" if card.model == self.model.name else card.model
            raise UserError(
                f"Probe {self.probe.name} does not fit {self.model.name}: it was made for {other}. "
                "Change --model, or make one with `degentui probe fit`."
            )
        if card.block >= len(self.model.blocks):
            raise UserError(
                f"Probe {self.probe.name} reads block {card.block}, which the model lacks. Fit it again."
            )
        self.probe.heads.to(self.model.network.device)

    @property
    def rule(self) -> AlarmRule:
        if self.probe is None:
            return AlarmRule()
        return AlarmRule(self.probe.card.thresholds[0].risk, self.probe.card.window)

    @property
    def scored_by(self) -> ScoredBy:
        model, probe = self.model, self.probe
        if probe is None:
            return ScoredBy(model.name, model.revision)
        return ScoredBy(
            model.name, model.revision, probe.name, probe.card.kind, probe.card.block, self.rule.threshold
        )
