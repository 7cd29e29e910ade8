"""Small random-weight models with a byte tokenizer, and probes for them."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from degentui.probe.folder import Card, Probe, Threshold
from degentui.probe.heads import Heads

SPECIALS = ["<|start|>", "<|end|>"]
END = 257
CONTEXT = 1024
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(alphabet)}, []))
    backend.pre_tokenizer, backend.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    backend.add_special_tokens(SPECIALS)
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>", chat_template=TEMPLATE)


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


def random_probe(model, threshold=0.99, block=1):
    torch.manual_seed(0)
    size = model.network.config.hidden_size
    card = Card(
        model=model.name,
        revision=None,
        fingerprint=model.fingerprint,
        block=block,
        hidden_size=size,
        window=8,
        thresholds=[Threshold(0.01, threshold)],
    )
    return Probe("random", card, Heads(size))


def alarming_probe(model):
    """Its signal is 1 at every token, so that it first alarms at token 7."""
    probe = random_probe(model)
    torch.nn.init.constant_(probe.heads.alarm.bias, 50.0)
    return probe
