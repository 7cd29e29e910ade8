"""Small random-weight models with a byte tokenizer, and probes for them."""

import dataclasses
import json

import torch
from tokenizers import processors
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from degentui.probe.adapter import adapter_of, new_config, with_new_adapter
from degentui.probe.folder import save_probe
from degentui.probe.heads import Heads
from degentui.probe.judge import Judge
from degentui.probe.probe import Card, Probe, Threshold
from tests.corpus import vocabulary
from tests.corpus.vocabulary import END

CONTEXT = 1024
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
APERTUS_OPENING = (
    "{{ bos_token }}Today is {{ strftime_now('%Y-%m-%d') }}. "
    "Deliberation: {{ 'on' if enable_thinking else 'off' }}"
)


def byte_tokenizer():
    return PreTrainedTokenizerFast(
        tokenizer_object=vocabulary.byte_tokenizer(), eos_token="<|end|>", chat_template=TEMPLATE
    )


def save_model(folder, model_type="llama", seed=0, **changes):
    shape = {
        "vocab_size": 258,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "max_position_embeddings": CONTEXT,
        "initializer_range": 0.1,
        "bos_token_id": None,
        "pad_token_id": END,
        "eos_token_id": END,
    }
    torch.manual_seed(seed)
    network = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **{**shape, **changes}))
    with torch.no_grad():
        for name, weight in network.named_parameters():
            if weight.ndim == 1 and ("norm" in name or "bias" in name):  # ones and zeros would hide mistakes
                weight += 0.2 * torch.randn_like(weight)
        network.get_output_embeddings().weight[END] = 0  # so that replies run on
    network.to(torch.bfloat16).save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return folder


def save_apertus(folder, **changes):
    """As in the real one, the template writes BOS and the date, and only one file lists every stop id."""
    save_model(folder, "apertus", vocab_size=262, use_cache=False, **changes)
    tokenizer = byte_tokenizer()
    more = ["<|tools|>", "<|inner_prefix|>", "<|inner_suffix|>"]
    tokenizer.add_special_tokens({"bos_token": "<s>", "extra_special_tokens": more})
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", tokenizer.bos_token_id)]
    )
    tokenizer.chat_template = APERTUS_OPENING + TEMPLATE
    tokenizer.save_pretrained(folder)
    stop_ids = [END, tokenizer.convert_tokens_to_ids("<|tools|>")]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": stop_ids}))
    return folder


def saved(probe, folder):
    save_probe(probe, folder)
    return folder


def random_probe(model, threshold=0.99, block=1):
    torch.manual_seed(0)
    size = model.network.config.hidden_size
    card = Card(
        model=model.name,
        revision=None,
        fingerprint=model.fingerprint,
        block=block,
        hidden_size=size,
        thresholds=[Threshold(0.01, threshold)],
    )
    return Probe("random", card, Heads(size), Judge(), Judge())


def alarming_probe(model):
    """Its signal is 1 at every token, so that it first alarms at token 7."""
    probe = random_probe(model)
    torch.nn.init.constant_(probe.heads.alarm.bias, 50.0)
    with torch.no_grad():
        for weight in probe.judge.parameters():
            weight.zero_()
        # The signal's 8-token moving average passes 0.85 at the eighth token.
        probe.judge.hidden.weight[0, 0], probe.judge.hidden.bias[0] = 1000, -850
        probe.judge.output.weight[0, 0] = 20
    return probe


def adapted_probe(model):
    """`random_probe`'s heads, on random LoRA weights."""
    probe = random_probe(model).with_card(kind="adapted")
    adapter = adapter_of(with_new_adapter(model, probe.card.block, new_config(model, 4, 8, 0.05)))
    for weight in adapter.weights.values():
        weight.normal_(0, 0.1)
    return dataclasses.replace(probe, adapter=adapter)
