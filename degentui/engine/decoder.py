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
CPU_CHUNK_WORK = 2e10  # multiplications, about a quarter of a second on two cores
LEAST_CHUNK = 6  # it takes little longer than one token
# A twin reads this many tokens at once, which costs a fraction of reading them one by one.
CPU_LAG, GPU_LAG = 18, 32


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
        self._on_cpu = watched.model.network.device.type == "cpu"
        self._readings: list[Reading] = []  # of the tokens that were added since the last were taken

    @property
    def must_compile(self) -> bool:
        return bool(self._compiled and self._compiled.must_compile)

    @property
    def _chunk(self) -> int:
        """By the work and not by the clock, so that a seed gives the same text again."""
        model = self._model
        work = model.block_weights + 3 * len(model.blocks) * model.hidden_size * len(self.ids)
        fitting = int(CPU_CHUNK_WORK / work / (2 if self._twin else 1))
        return min(max(fitting // LEAST_CHUNK, 1) * LEAST_CHUNK, CPU_CHUNK) if self._on_cpu else GPU_CHUNK

    def move_towards(self, prompt: Prompt, reply_ids: Sequence[int]) -> bool:
        """Keeps what the cache shares with that text, and reads one more chunk. True once it is all read."""
        target, self._prompt = [*prompt.ids, *reply_ids], prompt
        self._guesses.clear()
        self._readings.clear()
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

    def add(self, token_id: int, upcoming: Sequence[int] = ()) -> None:
        """`upcoming` are known to follow it."""
        if not self._guesses or self._guesses[0][0] != token_id:
            self._read_ahead(token_id, upcoming)
        _, self.logits, reading = self._guesses.popleft()
        self.ids.append(token_id)
        self._readings.append(reading)

    def take_readings(self, now: bool) -> list[Reading]:
        """The probe's, at each added token's own position. A twin's come a few at a time, unless `now`."""
        if self._twin and self._readings:  # it reads in a pass of its own, so it cannot change the reply
            if not now and len(self._readings) < (CPU_LAG if self._on_cpu else GPU_LAG):
                return []
            scored = [*self._prompt.scored_ids, *self.ids[len(self._prompt.ids) :]]
            self._readings = self._watched.read_in_twin(self._twin, scored, newest=len(self._readings))
        taken, self._readings = self._readings, []
        return taken

    def _read_ahead(self, token_id: int, upcoming: Sequence[int]) -> None:
        if self._compiled and self._context.ids != self.ids:  # another chat has had its turn in the cache
            self._context.read_towards(self.ids, len(self.ids))
        self._context.keep(len(self.ids))
        guesses = upcoming[: 0 if self._compiled else min(self._chunk, CPU_CHUNK)]
        if self._drafts and not guesses:
            guesses = draft([*self.ids, token_id], self._watched.phrases)
        ids = [token_id, *guesses][: self._model.context_size - len(self.ids)]
        logits, readings = self._read(ids)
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
