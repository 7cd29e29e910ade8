"""The alarm as a stopping criterion for transformers' `generate`."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import StoppingCriteria

from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.model.context import Context
from degentui.model.text import Detokenizer
from degentui.probe.heads import NO_READING, Reading
from degentui.probe.hook import reading_block
from degentui.records.events import Message
from degentui.repetition.evidence import Evidence

MISUSE = (
    "A stopping criterion follows one call of generate, a token a step, with one row for each prompt that it "
    "was given. Make a new one for each call, and use no beam search, assistant model or compiled step."
)


@dataclass
class _Row:
    evidence: Evidence
    detokenizer: Detokenizer
    scored_ids: list[int]
    twin: Context | None
    ended: bool = False


class LoopStopper(StoppingCriteria):
    """A token's state comes from the pass after it was sampled, so a row stops one token past its alarm."""

    def __init__(self, watched: Watched, chats: Sequence[Sequence[Message]]) -> None:
        self.alarm_at: list[int | None] = [None for _ in chats]  # counted in each row's reply
        self.risks: list[list[float]] = [[] for _ in chats]
        self._watched, self._seen = watched, torch.empty(0)
        self._hidden: list[Tensor] = []
        self._rows = [
            _Row(
                Evidence(chat[-1].content),
                Detokenizer(watched.model),
                watched.prompt(chat).scored_ids,
                Context(watched.twin) if watched.twin else None,
            )
            for chat in chats
        ]

    def __call__(self, input_ids: Tensor, scores: Any, **_: Any) -> Any:
        before, self._seen = self._seen, input_ids
        if len(input_ids) != len(self._rows) or (len(before) and not torch.equal(before, input_ids[:, :-1])):
            raise UserError(MISUSE)
        if len(before):
            for number, (token_id, reading) in enumerate(
                zip(before[:, -1].tolist(), self._read(), strict=True)
            ):
                if not self._rows[number].ended:
                    self._add(number, token_id, reading)
        self._await_pass()
        return torch.tensor([at is not None for at in self.alarm_at], device=input_ids.device)

    def _await_pass(self) -> None:
        """Nothing says when `generate` is done, so the hook lasts for one pass, or until this is dropped."""
        if not (probe := self._watched.probe) or self._watched.twin:
            return
        hidden = self._hidden = []

        def keep(states: Tensor) -> None:
            hidden.append(states[:, -1])
            remove()

        hook = reading_block(self._watched.model.blocks[probe.card.block], keep, rows=slice(None))
        remove = weakref.finalize(self, hook.remove)

    def _read(self) -> list[Reading]:
        if not (probe := self._watched.probe) or self._watched.twin:
            return [NO_READING] * len(self._rows)
        if not self._hidden:
            raise UserError(MISUSE)
        return probe.heads.read(self._hidden[0])

    def _add(self, number: int, token_id: int, reading: Reading) -> None:
        row, rule = self._rows[number], self._watched.rule
        if row.twin:
            row.scored_ids.append(token_id)
            [reading] = self._watched.read_in_twin(row.twin, row.scored_ids, newest=1)
        [risk] = rule.risks(row.evidence.add([(token_id, row.detokenizer.add(token_id), *reading)]))
        if risk >= rule.threshold:
            self.alarm_at[number] = len(self.risks[number])
        self.risks[number].append(risk)
        # From here on `generate` pads the row, and padding would look like a loop.
        row.ended = risk >= rule.threshold or token_id in self._watched.model.stop_ids
