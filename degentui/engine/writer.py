"""The decode loop: writes one reply, a step at a time."""

import time
from collections.abc import Callable, Iterator

import torch

from degentui.engine.compiled_step import COMPILING
from degentui.engine.decoder import Decoder
from degentui.engine.watched import Prompt, Watched
from degentui.model.sampling import choose_token, log_probabilities, random_draw
from degentui.model.stopping import finish_of
from degentui.model.text import Detokenizer
from degentui.records.conversation import Reply
from degentui.records.events import Alarmed, Emit, Finished, Paused, Progress, Sampled, Scored
from degentui.records.settings import OnLoop, Sampling
from degentui.repetition.alarm import MEMORY, locate
from degentui.repetition.evidence import Clues, Evidence


class Writer:
    """`emit` must apply each event to the reply before it returns."""

    def __init__(
        self, watched: Watched, on_loop: OnLoop, sampling: Callable[[], Sampling], emit: Emit
    ) -> None:
        self._model, self._rule = watched.model, watched.rule
        self._decoder = Decoder(watched)
        self._on_loop, self._sampling, self._emit = on_loop, sampling, emit

    def write(
        self, reply: Reply, prompt: Prompt, limit: int, avoid: int | None, ring_again: bool
    ) -> Iterator[None]:
        """Extends `reply` to `limit` tokens at most. Yields wherever it can stop, or change its sampling.

        `avoid` is a token that may not come first. With `ring_again`, a loop that has had its alarm gets
        another if it lasts for `MEMORY` more tokens.
        """
        second_chance_ends = len(reply.token_ids) + MEMORY if ring_again else None
        clock = time.perf_counter()
        scored = reply.token_ids[: len(reply.risks)]
        while not self._decoder.move_towards(prompt, scored):
            self._emit(Progress("Reading the prompt", len(self._decoder.ids), len(prompt.ids) + len(scored)))
            yield
        evidence = Evidence(reply.prompt)
        evidence.add(zip(reply.token_ids, reply.tokens, reply.scores, reply.signals, strict=False))
        if len(reply.risks) < len(reply.token_ids):  # a failure came between a token and its score
            self._score(reply, evidence)
        detokenizer = Detokenizer(self._model, reply.token_ids)
        while not (finish := finish_of(self._model, len(prompt.ids), reply.token_ids, limit)):
            yield
            index = len(reply.token_ids)
            token_id, logprob = self._sample(reply.branch, index, avoid)
            avoid, before, clock = None, clock, time.perf_counter()
            text = detokenizer.add(token_id)
            self._emit(
                Sampled(reply.branch, index, token_id, text, round(logprob, 5), round(clock - before, 5))
            )
            clues = self._score(reply, evidence)
            rang = self._sound_alarm(reply, clues, afresh=len(reply.token_ids) == second_chance_ends)
            interrupts = rang and self._on_loop != "watch"
            if interrupts and not finish_of(self._model, len(prompt.ids), reply.token_ids, limit):
                self._emit(
                    Paused(reply.branch) if self._on_loop == "pause" else Finished(reply.branch, "loop")
                )
                return
        self._emit(Finished(reply.branch, finish))

    def _sample(self, branch: int, index: int, avoid: int | None) -> tuple[int, float]:
        logits, sampling = self._decoder.logits, self._sampling()
        logprobs = log_probabilities(logits)
        if avoid is not None:
            logits = logits.index_fill(0, torch.tensor(avoid), -torch.inf)
        token_id = choose_token(
            logits, sampling, random_draw(sampling.seed, branch, index), self._decoder.ids
        )
        return token_id, float(logprobs[token_id])

    def _score(self, reply: Reply, evidence: Evidence) -> Clues:
        if self._decoder.must_compile:
            self._emit(Progress(COMPILING))
        reading = self._decoder.add(reply.token_ids[-1])
        clues = evidence.add([(reply.token_ids[-1], reply.tokens[-1], *reading)])
        measure = round(float(clues.repetition[0]), 3) if reading.score is None else None
        self._emit(Scored(reply.branch, len(reply.risks), *reading, self._rule.risks(clues)[0], measure))
        return clues

    def _sound_alarm(self, reply: Reply, clues: Clues, afresh: bool) -> bool:
        last_alarm = reply.alarms[-1].index if reply.alarms and not afresh else None
        if rings := self._rule.rings(reply.risks, last_alarm):
            cause, loop = self._rule.cause(clues), locate(reply.token_ids)
            self._emit(Alarmed(reply.branch, len(reply.risks) - 1, cause, loop))
        return rings
