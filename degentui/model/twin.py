"""A second view of a model, for LoRA adapters to change. The model itself stays as it is."""

import copy
import dataclasses
from itertools import chain

from torch import nn

from degentui.model.loading import Model


def twin(model: Model, last_block: int) -> Model:
    """Shares the weights, so it costs no memory. It ends at `last_block`, and gives no logits."""
    assert not model.packed, "adapters need stock layers"
    shared = {id(tensor): tensor for tensor in chain(model.network.parameters(), model.network.buffers())}
    network, blocks = copy.deepcopy((model.network, model.blocks), shared)
    del blocks[last_block + 1 :]
    config = network.config.get_text_config()
    if kinds := vars(config).get("layer_types"):  # the cache makes a layer for each
        config.layer_types = kinds[: last_block + 1]
    config.num_hidden_layers = last_block + 1
    network.set_output_embeddings(nn.Identity())
    return dataclasses.replace(model, network=network, blocks=blocks)
