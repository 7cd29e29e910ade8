"""The forward hook that reads a block's output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from torch import Tensor, nn


@contextmanager
def reading_block(block: nn.Module, receive: Callable[[Tensor], None]) -> Iterator[None]:
    """Hands `receive` the block's output for one sequence: [tokens, hidden]."""

    def hook(_block: nn.Module, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
        receive((output[0] if isinstance(output, tuple) else output)[0])

    with block.register_forward_hook(hook):
        yield
