from itertools import pairwise

import pytest
import torch
from transformers import AutoModelForCausalLM

from degentui.model import cpu_fast_path, packed_linear
from degentui.model.context import GROWTH, Context
from degentui.model.loading import load_model
from degentui.model.text import encode_chat
from degentui.records.events import Message
from degentui.records.settings import ModelChoice
from tests import tiny

pytestmark = pytest.mark.skipif(not packed_linear.available(), reason="this CPU has no fast path")

# The most that any logit may differ from stock transformers in float32, on the same weights.
TOLERANCE = 2e-3


@torch.no_grad()
def stock_logits(name, ids, dtype=torch.float32):
    return AutoModelForCausalLM.from_pretrained(name, dtype=dtype)(torch.tensor([ids])).logits[0].float()


def fast_logits(model, ids):
    """Through each kind of pass: a first chunk, a later one, single tokens, and a few at once."""
    assert model.packed
    context, cuts = Context(model), [0, 20, len(ids) - 6, len(ids) - 5, len(ids) - 4, len(ids)]
    return torch.cat([context.read(ids[start:end], end - start) for start, end in pairwise(cuts)])


@pytest.mark.parametrize("model_type", cpu_fast_path.MODEL_TYPES)
def test_each_family_matches_its_stock_logits(tmp_path, model_type):
    window = {"sliding_window": 16} if model_type == "mistral" else {}
    folder = str(tiny.save_model(tmp_path, model_type, **window))
    ids = torch.randint(256, (GROWTH + 60,)).tolist()
    fast = fast_logits(load_model(ModelChoice(folder, device="cpu")), ids)
    assert (fast - stock_logits(folder, ids)).abs().max() < TOLERANCE


def test_a_real_model_is_closer_to_float32_than_stock_bfloat16_is():
    model = load_model(ModelChoice("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu", dtype="bfloat16"))
    ids = encode_chat(
        model, [Message("user", "Explain in two sentences why the sky is blue, and sunsets red.")]
    )
    exact = stock_logits(model.name, ids)
    assert (fast_logits(model, ids) - exact).abs().max() < TOLERANCE
    assert (stock_logits(model.name, ids, torch.bfloat16) - exact).abs().max() > TOLERANCE


def test_stock_layers_serve_where_the_kernel_is_missing(tiny_folder, monkeypatch):
    monkeypatch.setattr(packed_linear, "available", lambda: False)
    model, ids = load_model(ModelChoice(str(tiny_folder), device="cpu")), list(range(30))
    assert not model.packed
    assert torch.equal(Context(model).read(ids, 30), stock_logits(tiny_folder, ids, torch.bfloat16))
