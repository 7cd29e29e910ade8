"""An adapted probe's LoRA weights, in peft's own format."""

import copy
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from degentui.errors import UserError, first_line
from degentui.model.loading import Model
from degentui.model.twin import twin

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
PREFIX = "base_model.model."  # of the keys in peft's files
BLOCK = re.compile(r"\.(\d+)\.")


@dataclass(frozen=True)
class Adapter:
    config: Any  # peft's, which takes seconds to import, so each function here does that itself
    weights: dict[str, Tensor]


def new_config(model: Model, rank: int, alpha: int, dropout: float) -> Any:
    """For every attention and MLP projection. peft knows no default targets for Apertus."""
    from peft import LoraConfig

    projections = (
        name for name, part in model.blocks.named_modules() if isinstance(part, nn.Linear | Conv1D)
    )
    targets = sorted({name.rpartition(".")[2] for name in projections})
    return LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=targets)


def with_new_adapter(model: Model, block: int, config: Any) -> Model:
    """A twin of the model that ends at `block`. Only its LoRA weights, in float32, take gradients."""
    from peft import get_peft_model

    adapted = twin(model, block)
    with warnings.catch_warnings(action="ignore"):  # that GPT-2's weights are transposed, which peft handles
        get_peft_model(adapted.network, copy.deepcopy(config))
    adapted.network.eval()
    return adapted


def with_adapter(model: Model, block: int, adapter: Adapter) -> Model:
    from peft import set_peft_model_state_dict

    try:
        adapted = with_new_adapter(model, block, adapter.config)
        # Weights in later blocks cannot change what the probe reads.
        used = [name for name in adapter.weights if int(next(iter(BLOCK.findall(name)), 0)) <= block]
        if adapter_of(adapted).weights.keys() != set(used):
            raise ValueError("its weights are for other layers")
        weights = {name.removeprefix(PREFIX): adapter.weights[name] for name in used}
        set_peft_model_state_dict(adapted.network, weights)
    except (ValueError, RuntimeError) as error:
        raise UserError(
            f"The probe's adapter does not fit {model.name} ({first_line(error)}). Train it again."
        ) from error
    return adapted


def adapter_of(adapted: Model) -> Adapter:
    from peft import get_peft_model_state_dict

    network: Any = adapted.network
    config = copy.deepcopy(network.peft_config["default"])
    config.base_model_name_or_path = adapted.name  # in place of its folder in this user's cache
    weights = get_peft_model_state_dict(network, save_embedding_layers=False)
    return Adapter(config, {PREFIX + name: w.detach().to("cpu", copy=True) for name, w in weights.items()})


def save_adapter(adapter: Adapter, folder: Path) -> None:
    adapter.config.save_pretrained(str(folder))
    (folder / WEIGHTS).write_bytes(save(adapter.weights))


def load_adapter(folder: Path) -> Adapter:
    from peft import LoraConfig

    weights = load_file(folder / WEIGHTS)
    (folder / CONFIG).stat()  # peft would look for a missing one on the hub
    return Adapter(LoraConfig.from_pretrained(str(folder)), weights)
