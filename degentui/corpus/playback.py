"""A saved chat or one record, as the conversation that a replay or an export shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from degentui.folders import sessions_folder
from degentui.records import events
from degentui.records.conversation import Conversation
from degentui.records.generation import Record, to_record
from degentui.records.session import read_session
from degentui.records.settings import Sampling

UNKNOWN_MODEL = "unknown model"
CUT_SHORT = "The file ends in mid-line. This is all that came before the cut."


@dataclass
class Recording:
    title: str
    conversation: Conversation
    history: list[events.Event] = field(default_factory=list)  # of a saved chat
    row: dict[str, Any] | None = None  # of a record
    note: str = ""
    is_own: bool = False  # a chat that this user had

    @property
    def model(self) -> str:
        assert self.conversation.opened
        return self.conversation.opened.scored_by.model

    def records(self) -> list[dict[str, Any]]:
        """One for each turn that is shown."""
        if self.row is not None:
            return [self.row]
        turns = range(len(self.conversation.turns))
        return [to_record(self.conversation, {"id": f"{self.title}-{turn + 1}"}, turn) for turn in turns]

    def add_labels(self) -> None:
        """Apart from reading, so that a screen can be up before numpy is imported."""
        from degentui.repetition.label import token_labels

        for reply in self.conversation.branches if self.row is None else ():
            if not reply.labels and (labels := token_labels(reply.token_ids)) is not None:
                reply.labels = labels.tolist()


def session_recording(path: Path) -> Recording:
    saved, is_own = read_session(path), path.resolve().parent == sessions_folder().resolve()
    return Recording(path.stem, saved.conversation, saved.events, None, CUT_SHORT * saved.cut_short, is_own)


@dataclass
class Marked:
    """A record's reply as tokens, with what is known of each. A list may be empty."""

    scored: bool
    tokens: Sequence[str]
    ids: Sequence[int]
    heats: Sequence[float]  # the scores, or else the text measure
    risks: Sequence[float]
    labels: Sequence[float | None]
    alarm_at: int | None = None
    loop: events.Loop | None = None


def record_recording(title: str, record: Record, marked: Marked, row: dict[str, Any]) -> Recording:
    conversation = Conversation(_events(record, marked))
    conversation.turns[0].labels = list(marked.labels)
    return Recording(title, conversation, row=row)


def _events(record: Record, marked: Marked) -> Iterator[events.Event]:
    """A number that the record lacks is NaN, and a time is zero."""
    temperature, model = (record.sampling or {}).get("temperature"), record.model or UNKNOWN_MODEL
    sampling = Sampling(temperature) if isinstance(temperature, int | float) else None
    scores = record.scores if marked.scored else None
    scored_by = record.scored_by if marked.scored else None
    unnamed = events.ScoredBy(model, probe="unnamed" if scores else None)
    yield events.Opened(scored_by or unnamed, sampling, preamble=tuple(record.chat[:-1]))
    yield events.Asked(record.chat[-1].content, prompt_tokens=0)
    for index, (text, token_id) in enumerate(zip(marked.tokens, marked.ids, strict=True)):
        logprob = record.logprobs[index] if record.logprobs and record.tokens else math.nan
        risk, heat = marked.risks[index] if marked.risks else math.nan, marked.heats[index]
        yield events.Sampled(0, index, token_id, text, logprob, seconds=0.0)
        yield events.Scored(0, index, heat if scores else None, 0.0, risk, None if scores else heat)
    if marked.alarm_at is not None and marked.loop:
        yield events.Alarmed(0, marked.alarm_at, None if marked.scored else "text", marked.loop)
    if record.finish:
        yield events.Finished(0, record.finish)
