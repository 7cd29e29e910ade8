"""A second view of a model, for a scoring pass of its own. The model itself stays as it is."""

import copy
import dataclasses

from torch import Tensor, nn

from degentui.model.loading import Model


def twin(model: Model, last_block: int) -> Model:
    """Shares the weights, so it costs no memory. It ends at `last_block`, and gives no logits."""
    assert not model.packed, "adapters need stock layers"
    shared: dict[int, Tensor] = {id(buffer): buffer for buffer in model.network.buffers()}
    # Parameters of its own on the same memory, since peft freezes the ones that it is given.
    shared |= {id(weight): nn.Parameter(weight.detach(), False) for weight in model.network.parameters()}
    network, blocks = copy.deepcopy((model.network, model.blocks), shared)
    del blocks[last_block + 1 :]
    config = network.config.get_text_config()
    if kinds := vars(config).get("layer_types"):  # the cache makes a layer for each
        config.layer_types = kinds[: last_block + 1]
    config.num_hidden_layers = last_block + 1
    network.set_output_embeddings(nn.Identity())
    return dataclasses.replace(model, network=network, blocks=blocks)
