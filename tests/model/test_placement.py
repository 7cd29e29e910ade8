"""Devices and memory. The GPUs here are stand-ins that only report their state."""

import json
import subprocess
import types

import pytest
import torch
from transformers import AutoConfig

from degentui.errors import UserError
from degentui.model import devices
from degentui.model.agreement import move_if_sound
from degentui.model.loading import load_stock_model
from degentui.model.placement import place
from degentui.records.events import Notice
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

CUDA, APERTUS_BYTES = torch.device("cuda"), 16.1e9


@pytest.fixture
def gpus(monkeypatch):
    def with_free(*gigabytes):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gigabytes))
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (gigabytes[index] * 10**9, 0))

    return with_free


def test_a_model_takes_the_first_gpu_with_room_or_else_all(gpus):
    gpus(2, 80, 80)
    assert place("m", APERTUS_BYTES, CUDA) == {"device_map": torch.device("cuda:1")}
    gpus(11, 0, 11)
    spread = place("m", APERTUS_BYTES, CUDA)
    assert (spread["device_map"], spread["max_memory"]) == ("balanced", pytest.approx({0: 1e10, 2: 1e10}))


def test_a_full_gpu_is_named_and_no_other_is_taken_unasked(gpus, monkeypatch):
    gpus(3, 80)
    with pytest.raises(UserError, match=r"17\.7 GB.*GPU 0 has 3\.0 GB free"):
        place("m", APERTUS_BYTES, torch.device("cuda:0"))
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(UserError, match=LAPTOP_MODEL):
        place("m", APERTUS_BYTES, CUDA)


@pytest.mark.parametrize(
    ("build", "reason"), [(None, "built without CUDA"), ("13.0", "driver for CUDA 13.0")]
)
def test_a_gpu_that_torch_cannot_use_is_reported_before_loading(monkeypatch, tiny_folder, build, reason):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(
        subprocess, "run", lambda *_, **__: types.SimpleNamespace(stdout=b"GPU 0: NVIDIA H100")
    )
    seen = []
    load_stock_model(ModelChoice(str(tiny_folder)), seen.append)
    assert reason in seen[0].text
    with pytest.raises(UserError, match=reason):
        devices.choose_device("cuda")
    devices.choose_device("cpu", seen.append)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    devices.choose_device("auto", seen.append)
    assert sum(isinstance(each, Notice) for each in seen) == 1


@pytest.mark.parametrize("sound", [True, False])
def test_a_device_that_disagrees_with_the_cpu_is_left(tiny_folder, monkeypatch, sound):
    model, moves, seen = load_stock_model(ModelChoice(str(tiny_folder), device="cpu")), [], []
    monkeypatch.setattr(model.network, "to", lambda device: moves.append(str(device)) or model.network)
    model.blocks[1].register_forward_hook(lambda _, __, out: out.flip(-1) if moves and not sound else out)
    move_if_sound(model.network, model.tokenizer, torch.device("cpu:0"), seen.append)
    notices = [each.text for each in seen if isinstance(each, Notice)]
    assert (moves, len(notices)) == ((["cpu:0"], 0) if sound else (["cpu:0", "cpu"], 1))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (AutoConfig.for_model("bert", architectures=["BertForMaskedLM"]).to_dict(), "not a causal.*BertFor"),
        (AutoConfig.for_model("t5").to_dict(), "not a causal.*t5"),
        (AutoConfig.for_model("bart").to_dict(), "not a causal"),
        ({"model_type": "homemade", "auto_map": {"AutoConfig": "code.Config"}}, "needs remote code"),
        ({"model_type": "llama", "hidden_size": 2**17}, f"GB of memory.*{LAPTOP_MODEL}"),
        ({"model_type": "llama", "hidden_size": "wide"}, "Cannot load"),
    ],
)
def test_a_model_that_cannot_chat_here_is_refused_by_its_config(tmp_path, fields, message):
    (tmp_path / "config.json").write_text(json.dumps(fields))
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(UserError, match=message):
        load_stock_model(ModelChoice(str(tmp_path), device="cpu"))
