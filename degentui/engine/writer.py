"""The decode loop: writes one reply, a step at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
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

    def write(
        self, reply: Reply, prompt: Prompt, limit: int, given: Sequence[int] = (), ring_again: bool = False
    ) -> Iterator[None]:
        """Extends `reply` to `limit` tokens at most. Yields wherever it can stop, or change its settings.

        The user's own tokens, `given`, come first, with no chance to stop before they are all in. With
        `ring_again`, a loop that has had its alarm gets another if it lasts for `MEMORY` more tokens.
        """
        second_chance_ends = len(reply.token_ids) + MEMORY if ring_again else None
        self._clock = time.perf_counter()
        for _ in self._read_so_far(reply, prompt):
            if not given:
                yield
        detokenizer = Detokenizer.after(self._model, reply.token_ids, reply.tokens)
        for at, token_id in enumerate(given):
            self._add(reply, detokenizer, token_id)
            self._score(reply, upcoming=given[at + 1 :])
        self._decoder.steering = reply.remedy > 0
        while not (finish := finish_of(self._model, len(prompt.ids), reply.token_ids, limit)):
            yield
            self._add(reply, detokenizer)
            clues = self._score(reply)
            finish = finish_of(self._model, len(prompt.ids), reply.token_ids, limit)
            if cause := self._cause_for_alarm(
                reply, clues, len(reply.token_ids) == second_chance_ends, finish
            ):
                self._emit(
                    Alarmed(reply.branch, len(reply.risks) - 1, cause, locate(reply.token_ids, reply.tokens))
                )
                on_loop = self._conversation().on_loop
                if on_loop != "watch" and (not finish or (on_loop == "fix" and finish != "eos")):
                    self._emit(Paused(reply.branch) if on_loop == "pause" else Finished(reply.branch, "loop"))
                    return
        self._emit(Finished(reply.branch, finish))

    def _read_so_far(self, reply: Reply, prompt: Prompt) -> Iterator[None]:
        scored = reply.token_ids[: len(reply.risks)]
        while not self._decoder.move_towards(prompt, scored):
            self._emit(Progress("Reading the prompt", len(self._decoder.ids), len(prompt.ids) + len(scored)))
            yield
        self._trail.resume(reply)
        if len(reply.risks) < len(reply.token_ids):  # a failure came between a token and its score
            self._score(reply)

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

    def _score(self, reply: Reply, upcoming: Sequence[int] = ()) -> Clues:
        if self._decoder.must_compile:
            self._emit(Progress(COMPILING))
        reading = self._decoder.add(reply.token_ids[-1], upcoming)
        clues = self._trail.add((reply.token_ids[-1], reply.tokens[-1], *reading))
        measure = round(float(clues.repetition[0]), 3) if reading.score is None else None
        self._emit(Scored(reply.branch, len(reply.risks), *reading, self._rule.risks(clues)[0], measure))
        return clues

    def _cause_for_alarm(self, reply: Reply, clues: Clues, afresh: bool, finish: str | None) -> Cause | None:
        conversation, since = self._conversation(), reply.rewinds[-1].keep if reply.remedy else 0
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
