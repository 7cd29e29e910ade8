"""A probe on disk: a folder with a JSON card and safetensors weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from degentui.errors import UserError, first_line
from degentui.folders import bundled
from degentui.probe.heads import Heads
from degentui.records.events import Count, Fraction

VERSION = 1
CARD, WEIGHTS = "probe.json", "probe.safetensors"


class Threshold(msgspec.Struct, frozen=True):
    false_alarms: Fraction  # the share of healthy replies that it was set to alarm on
    risk: Fraction


class Card(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    kind: Literal["frozen"] = "frozen"
    model: str
    revision: str | None
    fingerprint: str
    block: Count
    hidden_size: Count
    window: Annotated[int, msgspec.Meta(ge=1)]
    thresholds: Annotated[list[Threshold], msgspec.Meta(min_length=1)]  # the first is the one in use
    fitted_on: dict[str, Any] = {}
    figures: dict[str, Any] = {}


@dataclass(frozen=True)
class Probe:
    name: str
    card: Card
    heads: Heads


def save_probe(card: Card, heads: Heads, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(save(heads.state_dict()))
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")


def load_probe(folder: Path) -> Probe:
    if not (folder / CARD).is_file():
        raise UserError(f"No probe in {folder}: it has no {CARD}. Make one with `degentui probe fit`.")
    try:
        fields = msgspec.json.decode((folder / CARD).read_text(encoding="utf-8-sig"), type=dict)
        if fields.get("version", VERSION) > VERSION:
            raise UserError(f"The probe in {folder} is from a newer degentui. Upgrade to use it.")
        card = msgspec.convert(fields, Card)
        heads = Heads(card.hidden_size)
        heads.load_state_dict(load_file(folder / WEIGHTS))
        if not all(weight.isfinite().all() for weight in heads.parameters()):
            raise ValueError("a weight is not a number")
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise UserError(
            f"The probe in {folder} is damaged ({first_line(error)}). Copy or fit it again."
        ) from error
    return Probe(folder.resolve().name, card, heads)


def shipped_probes() -> list[Probe]:
    return [load_probe(card.parent) for card in sorted(bundled("probes").glob(f"*/{CARD}"))]
