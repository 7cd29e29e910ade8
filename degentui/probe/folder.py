"""A probe on disk: a folder with a JSON card and safetensors weights, or one of the authors' checkpoints."""

from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from degentui.errors import DamagedProbe, UserError, first_line
from degentui.model.hub import probe_folder
from degentui.probe import published
from degentui.probe.adapter import load_adapter, save_adapter
from degentui.probe.heads import Heads
from degentui.probe.judge import Judge
from degentui.probe.probe import VERSION, Card, Probe
from degentui.records.events import Emit, ignore

CARD, WEIGHTS = "probe.json", "probe.safetensors"


def save_probe(probe: Probe, folder: Path) -> None:
    assert probe.judge and probe.text_judge
    parts = _parts(probe.heads, probe.judge, probe.text_judge)
    tensors = {name: each.clone() for name, each in parts.state_dict().items()}  # the two judges may be one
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


def load_probe(source: str | Path, emit: Emit = ignore) -> Probe:
    """From a folder, or from owner/repo[/subfolder] on the hub."""
    folder = probe_folder(source, emit)
    readers = {
        CARD: _read_own,
        published.PREWARN_CARD: published.read_prewarn,
        published.WRITE_UP_CARD: published.read_write_up,
    }
    if not (card := next((name for name in readers if (folder / name).is_file()), None)):
        inside = sorted({found.parent.name for name in readers for found in folder.glob(f"*/{name}")})
        raise UserError(
            f"{source} holds several probes. Add one of these to its name: /{', /'.join(inside)}."
            if inside
            else f"No probe in {source}: it has no {CARD}. Make one with `degentui probe fit`."
        )
    try:
        probe = readers[card](folder, Path(source).expanduser().resolve().name)
        parts = filter(None, (probe.heads, probe.judge, probe.text_judge))
        weights = [weight for part in parts for weight in part.parameters()]
        if not all(
            each.isfinite().all()
            for each in [*weights, *(probe.adapter.weights.values() if probe.adapter else ())]
        ):
            raise ValueError("a weight is not a number")
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise DamagedProbe(
            f"The probe in {source} is damaged ({first_line(error)}). Copy or fit it again."
        ) from error
    return probe


def _read_own(folder: Path, name: str) -> Probe:
    fields = msgspec.json.decode((folder / CARD).read_text(encoding="utf-8-sig"), type=dict)
    if fields.get("version", VERSION) > VERSION:
        raise UserError(f"The probe in {folder} is from a newer degentui. Upgrade to use it.")
    card, tensors = msgspec.convert(fields, Card), load_file(folder / WEIGHTS)
    heads, judge, text_judge = Heads(card.hidden_size), Judge(), Judge()
    prompts = frozenset(tensors.pop("fitted_prompts", torch.empty(0)).tolist())
    _parts(heads, judge, text_judge).load_state_dict(tensors)
    adapter = load_adapter(folder) if card.kind == "adapted" else None
    return Probe(name, card, heads, judge, text_judge, prompts, adapter)


def _parts(heads: nn.Module, judge: Judge, text_judge: Judge) -> nn.Module:
    return nn.ModuleDict({"heads": heads, "judge": judge, "text_judge": text_judge})
