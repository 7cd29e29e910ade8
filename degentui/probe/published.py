"""The authors' own checkpoints, read as they are: the PREWARN release, and the write-up's probes."""

import pickle
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from degentui.probe.adapter import CONFIG as ADAPTER_CONFIG
from degentui.probe.adapter import WEIGHTS as ADAPTER_WEIGHTS
from degentui.probe.adapter import Adapter, load_adapter
from degentui.probe.heads import OneHead
from degentui.probe.probe import Card, Probe, Threshold
from degentui.records.events import Count
from degentui.records.measures import DEGENERATING

T = TypeVar("T")

PREWARN_CARD, WRITE_UP_CARD = "thresholds.json", "probe_config.json"
Norm = Literal["layernorm", "rmsnorm", "l2", "none"]


class _PrewarnConfig(msgspec.Struct):
    base_model: str
    layer: Count
    hidden_size: Count
    base_model_revision: str | None = None
    normalization: Literal["layernorm"] = "layernorm"
    adapted: bool = False


class _PrewarnThreshold(msgspec.Struct):
    target_negative_fpr: float
    tau: Annotated[float, msgspec.Meta(ge=0)]


class _PrewarnThresholds(msgspec.Struct):
    thresholds: Annotated[list[_PrewarnThreshold], msgspec.Meta(min_length=1)]
    persistence: Literal[1] = 1


class _WriteUpConfig(msgspec.Struct):
    layer_idx: Count
    hidden_size: Count
    normalize_before_head: Norm | None = None
    probe_head_type: Literal["linear"] | None = None


class _NamesModel(msgspec.Struct):
    model_name: str = ""


class _TrainingConfig(msgspec.Struct):
    probe_config: _NamesModel = msgspec.field(default_factory=_NamesModel)


class _UnitLength(nn.Module):
    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.normalize(hidden, dim=-1)


def read_prewarn(folder: Path, name: str) -> Probe:
    config = _read_json(folder / "config.json", _PrewarnConfig)
    levels = _read_json(folder / PREWARN_CARD, _PrewarnThresholds).thresholds
    head = OneHead(nn.LayerNorm(config.hidden_size), config.hidden_size)
    head.load_state_dict(load_file(folder / "probe.safetensors"))
    adapter = _adapter(folder, expected=config.adapted)
    card = Card(
        kind="adapted" if adapter else "frozen",
        model=config.base_model,
        revision=config.base_model_revision,
        fingerprint="",
        block=config.layer,
        hidden_size=config.hidden_size,
        thresholds=[
            Threshold(level.target_negative_fpr, level.tau)
            for level in sorted(levels, key=lambda level: level.target_negative_fpr)
        ],
    )
    return Probe(name, card, head, adapter=adapter, origin="PREWARN")


def read_write_up(folder: Path, name: str) -> Probe:
    config = _read_json(folder / WRITE_UP_CARD, _WriteUpConfig)
    head = OneHead(_write_up_norm(folder, config), config.hidden_size)
    head.linear.load_state_dict(_read_tensors(folder / "probe_head.bin"))
    adapter = _adapter(folder)
    card = Card(
        kind="adapted" if adapter else "frozen",
        model=_write_up_model(folder),
        revision=None,
        fingerprint="",
        block=config.layer_idx,
        hidden_size=config.hidden_size,
        thresholds=[Threshold(None, DEGENERATING)],
    )
    return Probe(name, card, head, adapter=adapter, origin="write-up")


def _write_up_norm(folder: Path, config: _WriteUpConfig) -> nn.Module:
    if config.normalize_before_head in (None, "none"):
        return nn.Identity()
    if config.normalize_before_head == "l2":
        return _UnitLength()
    size = config.hidden_size
    norm = nn.LayerNorm(size) if config.normalize_before_head == "layernorm" else nn.RMSNorm(size, eps=1e-6)
    if (saved := folder / "pre_head_norm.bin").exists():
        norm.load_state_dict(norm.state_dict() | _read_tensors(saved))
    return norm


def _write_up_model(folder: Path) -> str:
    if (meta := folder / "degeneration_meta.json").exists():
        return _read_json(meta, _NamesModel).model_name
    if (training := folder / "training_config.json").exists():
        return _read_json(training, _TrainingConfig).probe_config.model_name
    return ""


def _adapter(folder: Path, expected: bool = False) -> Adapter | None:
    """Half of an adapter is an error, since the head would misread the plain model."""
    present = any((folder / name).exists() for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS))
    return load_adapter(folder) if expected or present else None


def _read_json(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=shape)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error


def _read_tensors(path: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (pickle.UnpicklingError, EOFError, KeyError, IndexError) as error:
        # torch's own message would advise loading it unsafely.
        raise ValueError(f"{path.name} is not plain tensors, and pickled code is never run") from error
