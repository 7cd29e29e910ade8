"""The decode loop: writes one reply, a step at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from degentui.engine import recovery
from degentui.engine.compiled_step import COMPILING
from degentui.engine.decoder import Decoder
from degentui.engine.trail import Trail
from degentui.engine.watched import Prompt, Watched
from degentui.model.sampling import choose_token, log_probabilities, lowered, random_draw
from degentui.model.stopping import finish_of
from degentui.model.text import Detokenizer
from degentui.records.conversation import Conversation
from degentui.records.events import (
    Alarmed,
    Alternative,
    Cause,
    Emit,
    Finished,
    Paused,
    Progress,
    Sampled,
    Scored,
)
from degentui.records.reply import Reply
from degentui.repetition.alarm import MEMORY, locate
from degentui.repetition.evidence import Clues
from degentui.repetition.outcome import RUNAWAY_REPETITION

ALTERNATIVES = 5


class Writer:
    """`emit` must apply each event to the conversation before it returns."""

    def __init__(
        self, watched: Watched, conversation: Callable[[], Conversation], emit: Emit, steer: float
    ) -> None:
        self._model, self._rule = watched.model, watched.rule
        self._decoder, self._trail = Decoder(watched, steer), Trail()
        self._conversation, self._emit = conversation, emit
        self._clock = 0.0
        self._second_chance_ends: int | None = None
        self._in_step: Reply | None = None  # the reply at whose end the decoder is

    def write(
        self,
        reply: Reply,
        prompt: Prompt,
        limit: int,
        given: Sequence[int] = (),
        ring_again: bool = False,
        may_stop: bool = False,
    ) -> Iterator[None]:
        """Extends `reply` to `limit` tokens at most. Yields wherever it can stop, or change its settings.

        The user's own tokens, `given`, come first. Unless `may_stop`, they all go in before it yields.
        With `ring_again`, a loop that has had its alarm gets another if it lasts for `MEMORY` more tokens.
        """
        self._second_chance_ends = len(reply.token_ids) + MEMORY if ring_again else None
        self._clock, self._in_step = time.perf_counter(), None
        for _ in self._read_so_far(reply, prompt):
            if may_stop or not given:
                yield
        detokenizer = Detokenizer.after(self._model, reply.token_ids, reply.tokens)
        for at, token_id in enumerate(given):
            self._add(reply, detokenizer, token_id)
            self._read(token_id, upcoming=given[at + 1 :])
            self._score(reply, now=at + 1 == len(given), may_ring=False)
            if may_stop:
                yield
        self._decoder.steering, self._in_step = reply.remedy > 0, reply
        finish = finish_of(self._model, len(prompt.ids), reply.token_ids, limit)
        while not finish:
            yield
            self._add(reply, detokenizer)
            self._read(reply.token_ids[-1])
            finish = finish_of(self._model, len(prompt.ids), reply.token_ids, limit)
            rang, on_loop = self._score(reply, now=bool(finish), finish=finish), self._conversation().on_loop
            if rang and on_loop != "watch" and (not finish or (on_loop == "fix" and finish != "eos")):
                self._emit(Paused(reply.branch) if on_loop == "pause" else Finished(reply.branch, "loop"))
                return
        self._emit(Finished(reply.branch, finish))

    def catch_up(self, reply: Reply) -> None:
        """For the reply that was being written, where it is cut off before a twin has scored its end."""
        if self._in_step is reply:
            with suppress(RuntimeError, FloatingPointError, MemoryError):  # carrying on will score them
                self._score(reply, now=True)

    def _read_so_far(self, reply: Reply, prompt: Prompt) -> Iterator[None]:
        scored = reply.token_ids[: len(reply.risks)]
        while not self._decoder.move_towards(prompt, scored):
            self._emit(Progress("Reading the prompt", len(self._decoder.ids), len(prompt.ids) + len(scored)))
            yield
        self._trail.resume(reply)
        for token_id in reply.token_ids[len(scored) :]:  # a failure came between a token and its score
            self._read(token_id)
        self._score(reply, now=True, may_ring=False)

    def _add(self, reply: Reply, detokenizer: Detokenizer, given: int | None = None) -> None:
        logprobs = log_probabilities(self._decoder.logits)
        token_id = self._sample(reply) if given is None else given
        likeliest = logprobs.topk(ALTERNATIVES)
        alternatives = tuple(
            Alternative(other, detokenizer.name(other), round(logprob, 3))
            for other, logprob in zip(likeliest.indices.tolist(), likeliest.values.tolist(), strict=True)
        )
        before, self._clock = self._clock, time.perf_counter()
        figures = round(float(logprobs[token_id]), 5), round(self._clock - before, 5)
        index, text = len(reply.token_ids), detokenizer.add(token_id)
        self._emit(Sampled(reply.branch, index, token_id, text, *figures, alternatives, given is not None))

    def _sample(self, reply: Reply) -> int:
        sampling = self._conversation().sampling
        if reply.rewinds and sampling.temperature == reply.sampling.temperature:  # a change by the user wins
            sampling = structs.replace(
                sampling, temperature=max(sampling.temperature, reply.rewinds[-1].warmth)
            )
        logits = lowered(self._decoder.logits, recovery.penalties(reply))
        draw = random_draw(sampling.seed, reply.branch, len(reply.token_ids))
        return choose_token(logits, sampling, draw, self._decoder.ids)

    def _read(self, token_id: int, upcoming: Sequence[int] = ()) -> None:
        if self._decoder.must_compile:
            self._emit(Progress(COMPILING))
        self._decoder.add(token_id, upcoming)

    def _score(self, reply: Reply, now: bool, finish: str | None = None, may_ring: bool = True) -> bool:
        """The tokens that the probe has read by now. True if the alarm rang at one of them."""
        alarms = len(reply.alarms)
        for at, reading in enumerate(self._decoder.take_readings(now), len(reply.risks)):
            clues = self._trail.add((reply.token_ids[at], reply.tokens[at], *reading))
            measure = round(float(clues.repetition[0]), 3) if reading.score is None else None
            self._emit(Scored(reply.branch, at, *reading, self._rule.risks(clues)[0], measure))
            ending = finish if at + 1 == len(reply.tokens) else None
            if may_ring and (cause := self._cause_for_alarm(reply, clues, ending)):
                loop = locate(reply.token_ids[: at + 1], reply.tokens[: at + 1])
                self._emit(Alarmed(reply.branch, at, cause, loop))
        return len(reply.alarms) > alarms

    def _cause_for_alarm(self, reply: Reply, clues: Clues, finish: str | None) -> Cause | None:
        conversation, since = self._conversation(), reply.rewinds[-1].keep if reply.remedy else 0
        afresh = len(reply.risks) == self._second_chance_ends
        rule = replace(self._rule, threshold=conversation.threshold_for(reply))
        alarms = [] if afresh else [alarm.index for alarm in reply.alarms if alarm.index >= since]
        # Just after a rewind, the risk is still that of the text before it.
        settled = not reply.remedy or len(reply.risks) - since >= recovery.SETTLING
        if settled and rule.rings(reply.risks, max(alarms, default=None)):
            return self._rule.cause(clues)
        if finish != "length" or conversation.on_loop != "fix" or alarms:  # the user carried on past those
            return None
        # Under the penalty a loop can mutate, and go on with little repetition to show for it.
        ran_away = reply.remedy or (clues.repetition[0] >= RUNAWAY_REPETITION and not clues.asked_for[0])
        return "limit" if ran_away else None
