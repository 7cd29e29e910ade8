"""What a model's config alone can tell: whether it can chat, and how large it is."""

from pathlib import Path
from typing import Any

import torch
from transformers import CONFIG_MAPPING, MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoModelForCausalLM
from transformers import PreTrainedConfig as Config

from degentui.errors import UserError, first_line
from degentui.records.settings import LAPTOP_MODEL

WRITING_HEADS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")


def causal_config(folder: Path, name: str) -> Any:
    try:
        fields, _ = Config.get_config_dict(folder)
        if "auto_map" in fields and fields.get("model_type") not in CONFIG_MAPPING:
            raise UserError(
                f"{name} needs remote code from its own repository, which degentui never runs. "
                "Upgrade transformers, in case it has the model now, or choose another --model."
            )
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except UserError:
        raise
    except Exception as error:  # each family checks its own fields, in its own way
        raise UserError(f"Cannot load {name}: {first_line(error)}") from error
    # transformers would give BERT or BART a writing head, and load it without complaint.
    saved_as = (config.architectures or [""])[0]
    writes = not saved_as or saved_as.endswith(WRITING_HEADS)
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING or config.is_encoder_decoder or not writes:
        raise UserError(
            f"{name} is not a causal language model: it is a {saved_as or config.model_type}. "
            f"Give --model one that continues text, such as {LAPTOP_MODEL}."
        )
    return config


def weight_bytes(config: Any, dtype: torch.dtype) -> int:
    """0 for a quantised model, whose size its shapes do not tell."""
    if hasattr(config, "quantization_config"):
        return 0
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
    return int(network.num_parameters()) * dtype.itemsize
