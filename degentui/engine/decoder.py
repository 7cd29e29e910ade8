"""Moves a model along a text, a token at a time, and reads the probe at each."""

from collections import deque
from collections.abc import Sequence

from torch import Tensor

from degentui.engine.watched import Watched
from degentui.model.context import Context
from degentui.model.drafting import draft
from degentui.probe.heads import NO_READING, Reading
from degentui.probe.hook import reading_block

# A long prompt is read in pieces, so that a halt need not wait for all of it.
CPU_CHUNK, GPU_CHUNK = 64, 1024


class Decoder:
    """On the CPU fast path a step costs little more for a few tokens than for one, so guesses ride along.

    A guess only saves a pass when the sampler goes on to choose that very token. It never sways the choice.
    """

    logits: Tensor  # for the token after `ids`

    def __init__(self, watched: Watched) -> None:
        self.ids: list[int] = []
        self._model, self._probe = watched.model, watched.probe
        self._context = Context(watched.model)  # holds `ids`, then the guesses
        self._adapted = watched.adapted and Context(watched.adapted)
        self._probed = watched.adapted or watched.model
        self._guesses: deque[tuple[int, Tensor, Reading]] = deque()
        self._drafts = watched.model.packed and self._context.can_crop
        self._chunk = CPU_CHUNK if watched.model.network.device.type == "cpu" else GPU_CHUNK

    def move_towards(self, target: Sequence[int]) -> bool:
        """Keeps what the cache shares with `target`, and reads one more chunk. True once it is all read."""
        self._guesses.clear()
        self.logits = self._context.read_towards(target, self._chunk)[0]
        self.ids = list(self._context.ids)
        self._catch_up()
        return len(self.ids) == len(target)

    def add(self, token_id: int) -> Reading:
        """Returns the probe's reading at the token's own position."""
        if not self._guesses or self._guesses[0][0] != token_id:
            self._read_ahead(token_id)
        _, self.logits, reading = self._guesses.popleft()
        self.ids.append(token_id)
        return reading

    def _read_ahead(self, token_id: int) -> None:
        self._context.keep(len(self.ids))
        guesses = draft([*self.ids, token_id]) if self._drafts else []
        ids = [token_id, *guesses][: self._model.context_size - len(self.ids)]
        if self._probe is None:
            logits, readings = self._context.read(ids, len(ids)), [NO_READING] * len(ids)
        else:
            hidden: list[Tensor] = []
            with reading_block(self._probed.blocks[self._probe.card.block], hidden.append):
                logits = self._context.read(ids, len(ids))
                self._catch_up(len(ids))
            readings = self._probe.heads.read(hidden[-1][-len(ids) :])
        self._guesses = deque(zip(ids, logits, readings, strict=True))

    def _catch_up(self, newest: int = 1) -> None:
        """An adapted probe reads the same text in a pass of its own, so it cannot change the reply."""
        if self._adapted:
            self._adapted.read_towards(self._context.ids, len(self._context.ids), afresh=newest)
