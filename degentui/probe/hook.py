"""The forward hook that reads a block's output."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle


def reading_block(
    block: nn.Module, receive: Callable[[Tensor], None], rows: int | slice = 0
) -> RemovableHandle:
    """Hands `receive` the block's output for one row, [tokens, hidden]. The handle is a context manager."""

    def hook(_block: nn.Module, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
        receive((output[0] if isinstance(output, tuple) else output)[rows])

    return block.register_forward_hook(hook)
