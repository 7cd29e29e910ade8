"""A probe on disk: a folder with a JSON card and safetensors weights."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from degentui.errors import UserError, first_line
from degentui.folders import bundled
from degentui.probe.adapter import Adapter, load_adapter, save_adapter
from degentui.probe.heads import Heads
from degentui.probe.judge import Judge
from degentui.records.events import Count, Fraction

VERSION = 1
CARD, WEIGHTS = "probe.json", "probe.safetensors"


class Threshold(msgspec.Struct, frozen=True):
    false_alarms: Fraction  # the share of healthy replies that it was set to alarm on
    risk: Fraction


class Card(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    kind: Literal["frozen", "adapted"] = "frozen"
    model: str
    revision: str | None
    fingerprint: str
    block: Count
    hidden_size: Count
    thresholds: Annotated[list[Threshold], msgspec.Meta(min_length=1)]  # the first is the one in use
    command: str = ""
    fitted_on: dict[str, Any] = {}
    figures: dict[str, Any] = {}


@dataclass(frozen=True)
class Probe:
    name: str
    card: Card
    heads: Heads
    judge: Judge
    text_judge: Judge  # fitted without the probe's readings, to show what they add
    fitted_prompts: frozenset[int] = frozenset()  # as hashes
    adapter: Adapter | None = None

    def with_card(self, **changes: Any) -> "Probe":
        return replace(self, card=msgspec.structs.replace(self.card, **changes))


def save_probe(probe: Probe, folder: Path) -> None:
    tensors = _parts(probe.heads, probe.judge, probe.text_judge).state_dict()
    tensors["fitted_prompts"] = torch.tensor(sorted(probe.fitted_prompts), dtype=torch.int64)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CARD).unlink(missing_ok=True)  # written last, so that half a probe never loads
        (folder / WEIGHTS).write_bytes(save(tensors))
        if probe.adapter:
            save_adapter(probe.adapter, folder)
        (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(probe.card)) + b"\n")
    except OSError as error:
        raise UserError(f"Cannot save the probe in {folder}: {error.strerror}.") from error


def load_probe(folder: Path) -> Probe:
    if not (folder / CARD).is_file():
        raise UserError(f"No probe in {folder}: it has no {CARD}. Make one with `degentui probe fit`.")
    try:
        fields = msgspec.json.decode((folder / CARD).read_text(encoding="utf-8-sig"), type=dict)
        if fields.get("version", VERSION) > VERSION:
            raise UserError(f"The probe in {folder} is from a newer degentui. Upgrade to use it.")
        card, tensors = msgspec.convert(fields, Card), load_file(folder / WEIGHTS)
        heads, judge, text_judge = Heads(card.hidden_size), Judge(), Judge()
        prompts = frozenset(tensors.pop("fitted_prompts", torch.empty(0)).tolist())
        _parts(heads, judge, text_judge).load_state_dict(tensors)
        adapter = load_adapter(folder) if card.kind == "adapted" else None
        weights = [*tensors.values(), *(adapter.weights.values() if adapter else ())]
        if not all(weight.isfinite().all() for weight in weights):
            raise ValueError("a weight is not a number")
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise UserError(
            f"The probe in {folder} is damaged ({first_line(error)}). Copy or fit it again."
        ) from error
    return Probe(folder.resolve().name, card, heads, judge, text_judge, prompts, adapter)


def shipped_probes() -> list[Probe]:
    return [load_probe(card.parent) for card in sorted(bundled("probes").glob(f"*/{CARD}"))]


def _parts(heads: Heads, judge: Judge, text_judge: Judge) -> nn.Module:
    return nn.ModuleDict({"heads": heads, "judge": judge, "text_judge": text_judge})
