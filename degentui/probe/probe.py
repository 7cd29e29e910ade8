"""A probe, and the card that describes it."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec

from degentui.probe.adapter import Adapter
from degentui.probe.heads import Reader
from degentui.probe.judge import Judge
from degentui.records.events import Count, Fraction, Level, Origin
from degentui.repetition.alarm import USUAL_WEIGHING, Weighing

VERSION = 1


class Threshold(msgspec.Struct, frozen=True):
    false_alarms: Fraction | None  # the share of healthy replies that it was set to alarm on
    risk: Level


class Card(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    kind: Literal["frozen", "adapted"] = "frozen"
    model: str
    revision: str | None
    fingerprint: str  # empty for the authors' probes, which only name their model
    block: Count
    hidden_size: Count
    thresholds: Annotated[list[Threshold], msgspec.Meta(min_length=1)]  # the first is the one in use
    weighing: Weighing = USUAL_WEIGHING
    command: str = ""
    fitted_on: dict[str, Any] = {}
    figures: dict[str, Any] = {}
    failed_check: str = ""  # why its held-out figures show it to be no use


@dataclass(frozen=True)
class Probe:
    name: str
    card: Card
    heads: Reader
    judge: Judge | None = None  # the authors' probes have none: their one score is the risk
    text_judge: Judge | None = None  # fitted without the probe's readings, to show what they add
    fitted_prompts: frozenset[int] = frozenset()  # as hashes
    adapter: Adapter | None = None
    origin: Origin = "degentui"

    def with_card(self, **changes: Any) -> "Probe":
        return replace(self, card=msgspec.structs.replace(self.card, **changes))
