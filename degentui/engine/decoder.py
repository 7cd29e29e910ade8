"""Moves a model along a text, a token at a time, and reads the probe at each."""

from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from torch import Tensor, nn

from degentui.engine.watched import Prompt, Watched
from degentui.model.context import Context
from degentui.model.drafting import draft
from degentui.probe.heads import NO_READING, Reading
from degentui.probe.hook import reading_block
from degentui.probe.steering import steering_block

# A long prompt is read in pieces, so that a halt need not wait for all of it.
CPU_CHUNK, GPU_CHUNK = 64, 1024


class Decoder:
    """On the CPU fast path a step costs little more for a few tokens than for one, so guesses ride along.

    A guess only saves a pass when the sampler goes on to choose that very token. It never sways the choice.
    """

    logits: Tensor  # for the token after `ids`, on the host

    def __init__(self, watched: Watched, steer: float = 0) -> None:
        """With `steer`, states are pushed that far from the probe's direction while `steering` is set."""
        self.ids: list[int] = []
        self.steering = False
        self._watched, self._model, self._steer = watched, watched.model, steer
        self._direction = watched.loop_direction() if steer else None
        self._steered_from: int | None = None  # where the cache stops being the plain model's
        self._compiled = None if steer else watched.compiled
        self._prompt = Prompt([], [])
        # It holds `ids`, then the guesses. A compiled step is tied to its own, which the last chat used.
        self._context = self._compiled.context if self._compiled else Context(watched.model)
        self._context.clear()
        self._twin = watched.twin and Context(watched.twin)
        self._guesses: deque[tuple[int, Tensor, Reading]] = deque()
        self._drafts = watched.model.packed and self._context.can_crop
        self._chunk = CPU_CHUNK if watched.model.network.device.type == "cpu" else GPU_CHUNK

    @property
    def must_compile(self) -> bool:
        return bool(self._compiled and self._compiled.must_compile)

    def move_towards(self, prompt: Prompt, reply_ids: Sequence[int]) -> bool:
        """Keeps what the cache shares with that text, and reads one more chunk. True once it is all read."""
        target, self._prompt = [*prompt.ids, *reply_ids], prompt
        self._guesses.clear()
        if self._steered_from is not None:
            self._context.keep(self._steered_from)
        self.steering, self._steered_from = False, None
        self.logits = self._context.read_towards(target, self._chunk)[0].cpu()
        self.ids = list(self._context.ids)
        if self._twin:
            scored = [*prompt.scored_ids, *reply_ids]
            self._twin.read_towards(scored, self._chunk)
            if self._twin.ids != scored:
                return False
        return len(self.ids) == len(target)

    def add(self, token_id: int, upcoming: Sequence[int] = ()) -> Reading:
        """Returns the probe's reading at the token's own position. `upcoming` are known to follow it."""
        if not self._guesses or self._guesses[0][0] != token_id:
            self._read_ahead(token_id, upcoming)
        _, self.logits, reading = self._guesses.popleft()
        self.ids.append(token_id)
        return reading

    def _read_ahead(self, token_id: int, upcoming: Sequence[int]) -> None:
        if self._compiled and self._context.ids != self.ids:  # another chat has had its turn in the cache
            self._context.read_towards(self.ids, len(self.ids))
        self._context.keep(len(self.ids))
        guesses = upcoming[: 0 if self._compiled else CPU_CHUNK]
        if self._drafts and not guesses:
            guesses = draft([*self.ids, token_id])
        ids = [token_id, *guesses][: self._model.context_size - len(self.ids)]
        logits, readings = self._read(ids)
        if self._twin:  # it reads the same reply in a pass of its own, so it cannot change it
            scored = [*self._prompt.scored_ids, *self._context.ids[len(self._prompt.ids) :]]
            readings = self._watched.read_in_twin(self._twin, scored, newest=len(ids))
        self._guesses = deque(zip(ids, logits, readings, strict=True))

    def _read(self, ids: list[int]) -> tuple[Tensor, list[Reading]]:
        if self._compiled:
            logits, reading = self._compiled.add(*ids)
            return logits[None], [reading]
        if not (probe := self._watched.probe) or self._twin:
            return self._context.read(ids, len(ids)).cpu(), [NO_READING] * len(ids)
        hidden: list[Tensor] = []
        with (
            reading_block(block := self._model.blocks[probe.card.block], hidden.append),
            self._pushing(block),
        ):
            logits = self._context.read(ids, len(ids))
        return logits.cpu(), probe.heads.read(hidden[0])

    def _pushing(self, block: nn.Module) -> AbstractContextManager[object]:
        if self._direction is None or not self.steering:
            return nullcontext()
        if self._steered_from is None:
            self._steered_from = len(self.ids)
        return steering_block(block, self._direction, self._steer)
