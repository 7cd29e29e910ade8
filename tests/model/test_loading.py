import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from degentui.errors import UserError
from degentui.model import devices, loading
from degentui.model.devices import choose_device, choose_dtype
from degentui.model.loading import load_model
from degentui.model.text import Detokenizer, encode_chat
from degentui.records.events import Message, Progress
from degentui.records.settings import ModelChoice, Sampling
from tests import tiny


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "copy")


def test_stop_ids_and_sampling_come_from_the_generation_config(folder, tiny_model):
    config = {"eos_token_id": [5, 9], "do_sample": True, "temperature": 0.6, "top_k": 20}
    (folder / "generation_config.json").write_text(json.dumps(config))
    model = load_model(ModelChoice(str(folder)))
    assert model.stop_ids == {5, 9, tiny.END}
    assert model.sampling == Sampling(temperature=0.6, top_p=0.9, top_k=20)
    assert tiny_model.sampling == Sampling(temperature=0.7, top_p=0.9, top_k=0)


def test_a_fingerprint_follows_the_weights_and_not_the_name_or_dtype(folder, tiny_model, tmp_path):
    assert load_model(ModelChoice(str(folder), dtype="bfloat16")).fingerprint == tiny_model.fingerprint
    other = tiny.save_model(tmp_path / "other", seed=1)
    assert load_model(ModelChoice(str(other))).fingerprint != tiny_model.fingerprint


def test_loading_reports_progress(tiny_folder):
    seen = []
    load_model(ModelChoice(str(tiny_folder)), seen.append)
    assert any(
        isinstance(p, Progress) and p.label.startswith("Loading") and 0 < p.done == p.total for p in seen
    )


def test_missing_weights_are_an_error_and_not_random(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({k: v.clone() for k, v in weights.items() if "lm_head" not in k}, folder / "model.safetensors")
    with pytest.raises(UserError, match="has no lm_head"):
        load_model(ModelChoice(str(folder)))


@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(devices, "_kernel_failure", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device("auto").type == device
    for absent in ("cuda:1", "tpu", "cuda:x"):
        with pytest.raises(UserError):
            choose_device(absent)


def test_float16_is_never_chosen():
    cpu = torch.device("cpu")
    assert choose_dtype("auto", cpu, torch.float16) == torch.bfloat16
    assert choose_dtype("auto", cpu, torch.float32) == torch.float32


def test_a_special_token_that_the_user_types_stays_text(tiny_model):
    assert encode_chat(tiny_model, [Message("user", "a <|end|> b")]).count(tiny.END) == 1


def test_split_characters_come_out_whole_from_any_starting_token(tiny_model):
    text = "é 漢字 👩‍🚀!"
    ids = tiny_model.tokenizer.encode(text)
    pieces = list(map(Detokenizer(tiny_model).add, ids))
    assert "".join(pieces) == text
    assert pieces[:2] == ["", "é"]
    for cut in range(len(ids)):
        assert list(map(Detokenizer(tiny_model, ids[:cut]).add, ids[cut:])) == pieces[cut:]


@pytest.mark.parametrize(
    ("native", "asked", "dtype"),
    [(True, "auto", torch.bfloat16), (False, "auto", torch.float32), (False, "bfloat16", torch.bfloat16)],
)
def test_training_avoids_emulated_bfloat16_unless_asked(tmp_path, monkeypatch, native, asked, dtype):
    monkeypatch.setattr(devices, "native_bfloat16", lambda: native)
    choice = ModelChoice(str(tiny.save_model(tmp_path, "llama")), None, "cpu", asked)
    assert loading.load_stock_model(choice, training=True).network.dtype == dtype
