"""A saved chat or a file of scored records, as the events that a screen shows."""

from collections.abc import Iterator
from pathlib import Path

from degentui.corpus.rows import read_rows
from degentui.records import events
from degentui.records.generation import Record
from degentui.records.session import Saved, is_session, read_session
from degentui.records.settings import Sampling


def read_playback(path: Path) -> Saved:
    if path.is_file() and is_session(path):
        return read_session(path)
    records = [row.record for row in read_rows(path, needs=("tokens", "risks"))]
    # `score` passes on the rows that it cannot read, such as tool calls.
    scored = [record for record in records if record.tokens is not None and record.risks is not None]
    return Saved([event for branch, record in enumerate(scored) for event in _events(record, branch)])


def _events(record: Record, branch: int) -> Iterator[events.Event]:
    """What a record does not hold, such as each token's time, is zero."""
    tokens, risks = record.tokens or [], record.risks or []
    temperature = (record.sampling or {}).get("temperature")
    sampling = Sampling(temperature) if isinstance(temperature, int | float) else None
    yield events.Opened(record.scored_by or events.ScoredBy(record.model or "unknown model"), sampling)
    yield events.Asked(record.chat[-1].content, prompt_tokens=0)
    for index, (text, risk) in enumerate(zip(tokens, risks, strict=True)):
        token_id = record.token_ids[index] if record.token_ids else 0
        logprob = record.logprobs[index] if record.logprobs else 0.0
        yield events.Sampled(branch, index, token_id, text, logprob, seconds=0.0)
        yield events.Scored(branch, index, record.scores[index] if record.scores else None, 0.0, risk)
        if index == record.alarm_at:
            start = index if record.loop_start is None else min(record.loop_start, index)
            yield events.Alarmed(branch, index, cause=None, loop=events.Loop(start))
    if record.finish:
        yield events.Finished(branch, record.finish)
