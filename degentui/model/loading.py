"""Loading a model, with the facts about it that the rest of the program needs."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig, PreTrainedModel

from degentui.errors import UserError, first_line
from degentui.model import cpu_fast_path
from degentui.model.agreement import move_if_sound
from degentui.model.devices import choose_device, choose_dtype
from degentui.model.hub import model_folder, progress_bar_class
from degentui.model.placement import is_out_of_memory, place
from degentui.model.vetting import causal_config, weight_bytes
from degentui.records.events import Emit, Progress, ignore
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, Sampling, Use

UNSTATED_CONTEXT = 32768
SAMPLED_WEIGHTS = 64  # from each tensor, for the fingerprint


@dataclass(frozen=True)
class Model:
    name: str
    revision: str | None
    fingerprint: str
    network: PreTrainedModel
    tokenizer: Any
    blocks: nn.ModuleList
    devices: tuple[torch.device, ...]  # of each block, since a large model is spread over several GPUs
    hidden_size: int
    context_size: int
    block_weights: int  # how many, in all the blocks
    stop_ids: frozenset[int]
    sampling: Sampling
    packed: bool = False  # on the CPU fast path


def load_model(choice: ModelChoice, emit: Emit = ignore, use: Use = "chat") -> Model:
    return ready_for(use, load_stock_model(choice, emit), emit)


def ready_for(use: Use, model: Model, emit: Emit = ignore) -> Model:
    """Puts a stock model on the CPU fast path, in place, where that serves."""
    if model.packed or not cpu_fast_path.applies_to(model.network, use):
        return model
    cpu_fast_path.speed_up(model.network, emit)
    return replace(model, packed=True)


def load_stock_model(choice: ModelChoice, emit: Emit = ignore, training: bool = False) -> Model:
    device = choose_device(choice.device, emit)

    def loading_options(folder: Path) -> dict[str, Any]:
        config = causal_config(folder, choice.name)
        dtype = choose_dtype(choice.dtype, device, config.dtype, training)
        first_stop = torch.device("cpu") if device.type == "mps" else device
        return {"dtype": dtype, **place(choice.name, weight_bytes(config, dtype), first_stop)}

    folder = model_folder(choice.name, choice.revision, emit, vet=loading_options)
    network, tokenizer = _read_folder(folder, choice.name, loading_options(folder), emit)
    if device.type == "mps":
        move_if_sound(network, tokenizer, device, emit)
    return describe(
        network, tokenizer, choice.name, folder.name if folder.parent.name == "snapshots" else None
    )


def describe(network: PreTrainedModel, tokenizer: Any, name: str, revision: str | None) -> Model:
    """Changes nothing in the network."""
    config = network.config.get_text_config()
    blocks = _find_blocks(network, config.num_hidden_layers)
    return Model(
        name=name,
        revision=revision,
        fingerprint=_fingerprint(blocks),
        network=network,
        tokenizer=tokenizer,
        blocks=blocks,
        devices=tuple(next(block.parameters()).device for block in blocks),
        hidden_size=config.hidden_size,
        context_size=getattr(config, "max_position_embeddings", UNSTATED_CONTEXT),
        block_weights=sum(weight.numel() for weight in blocks.parameters()),
        stop_ids=_stop_ids(
            network.generation_config.eos_token_id, config.eos_token_id, tokenizer.eos_token_id
        ),
        sampling=_own_sampling(network.generation_config),
    )


def _read_folder(folder: Path, name: str, options: dict[str, Any], emit: Emit) -> tuple[Any, Any]:
    label = f"Loading {name}"
    emit(Progress(label))
    bar = progress_bar_class(label, emit, unit="it")
    usual_bar = transformers.logging.set_tqdm_hook(lambda _factory, args, options: bar(*args, **options))
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder, trust_remote_code=False, output_loading_info=True, **options
        )
    except (OSError, ValueError, RuntimeError, MemoryError, SafetensorError) as error:
        full = f"memory ran out. Free some, or choose a smaller --model, such as {LAPTOP_MODEL}."
        raise UserError(
            f"Cannot load {name}: {full if is_out_of_memory(error) else first_line(error)}"
        ) from error
    finally:
        transformers.logging.set_tqdm_hook(usual_bar)
    network, report = loaded
    if missing := sorted(report["missing_keys"]):  # transformers has filled them with random numbers
        raise UserError(f"Cannot load {name} as a causal language model: it has no {missing[0]}.")
    # Given a slice of a batch, torch would copy these frozen weights once for each row.
    network.get_output_embeddings().register_forward_pre_hook(lambda _layer, given: given[0].contiguous())
    return network.requires_grad_(False), tokenizer


def _find_blocks(network: PreTrainedModel, count: int) -> nn.ModuleList:
    for module in network.get_decoder().modules():
        if isinstance(module, nn.ModuleList) and len(module) == count:
            return module
    raise UserError(f"Cannot find the decoder blocks of a {type(network).__name__}. Choose another --model.")


def _fingerprint(blocks: nn.ModuleList) -> str:
    """Tells models apart by a sample of every block's weights, whatever their name, folder or dtype."""
    digest = hashlib.sha256()
    for _, weight in sorted(blocks.named_parameters()):
        sample = weight.detach().flatten()[:SAMPLED_WEIGHTS].to("cpu", torch.bfloat16)
        digest.update(sample.float().numpy().tobytes())
    return digest.hexdigest()[:16]


def _stop_ids(*sources: int | list[int] | None) -> frozenset[int]:
    listed = (ids if isinstance(ids, list) else [ids] for ids in sources if ids is not None)
    return frozenset().union(*listed)


def _own_sampling(config: GenerationConfig) -> Sampling:
    stated = {name: getattr(config, name) for name in ("temperature", "top_p", "top_k", "repetition_penalty")}
    return Sampling(**{name: value for name, value in stated.items() if value is not None})
