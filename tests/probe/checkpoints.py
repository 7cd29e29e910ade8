"""Folders in the authors' formats, built from their description, with adapters that peft itself saved."""

import json

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM

SIZE = 64


def random_weights():
    torch.manual_seed(1)
    shapes = {"norm.weight": [SIZE], "norm.bias": [SIZE], "linear.weight": [1, SIZE], "linear.bias": [1]}
    return {name: (0.3 * torch.randn(shape)).bfloat16().float() for name, shape in shapes.items()}


def write_json(path, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(fields))


def save_prewarn(folder, model, taus=(0.9, 0.7, 0.5), **changes):
    config = {"base_model": str(model), "layer": 1, "hidden_states_index": 2, "hidden_size": SIZE}
    write_json(folder / "config.json", **config | {"normalization": "layernorm", "adapted": False} | changes)
    levels = [
        {"target_negative_fpr": fpr, "tau": tau} for fpr, tau in zip((0.01, 0.05, 0.1), taus, strict=True)
    ]
    write_json(folder / "thresholds.json", tuned_on="val", persistence=1, thresholds=levels[::-1])
    save_file(random_weights(), folder / "probe.safetensors")
    return folder


def save_write_up(folder, model, block, norm=None, with_gain=False):
    sweep = {"normalize_before_head": norm, "probe_head_type": "linear"} if norm else {}
    write_json(folder / "probe_config.json", layer_idx=block, hidden_size=SIZE, **sweep)
    if norm:
        write_json(folder / "training_config.json", probe_config={"model_name": str(model)})
    else:
        write_json(folder / "degeneration_meta.json", model_name=str(model))
    for part, file in (("linear", "probe_head.bin"), ("norm", "pre_head_norm.bin"))[: 1 + with_gain]:
        torch.save(
            {key: random_weights()[f"{part}.{key}"].bfloat16() for key in ("weight", "bias")}, folder / file
        )
    return folder


def save_adapter(folder, model, blocks):
    targets = ["q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj"]
    options = {"layers_to_transform": blocks, "init_lora_weights": False, "task_type": "CAUSAL_LM"}
    config = LoraConfig(r=16, lora_alpha=32, lora_dropout=0.05, target_modules=targets, **options)
    get_peft_model(AutoModelForCausalLM.from_pretrained(model), config).save_pretrained(folder)


@torch.no_grad()
def block_output(model, folder, block, ids):
    network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    outputs, layer = [], network.model.layers[block]
    if (folder / "adapter_config.json").exists():
        network = PeftModel.from_pretrained(network, folder)
    layer.register_forward_hook(lambda _, __, output: outputs.append(output[0]))
    network.eval()(input_ids=torch.tensor([ids]))
    return outputs[0]
