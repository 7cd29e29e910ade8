"""What a record says of each of its tokens. Text measures fill in for one that no probe has scored."""

from collections.abc import Sequence

from degentui.corpus.playback import Marked
from degentui.records.events import Loop
from degentui.records.generation import Record
from degentui.repetition.label import token_labels, trailing_bigrams
from degentui.repetition.loops import find_loop
from degentui.repetition.pieces import to_pieces
from degentui.repetition.text_rules import find_text_loop


def marked(record: Record) -> Marked:
    """Raises ValueError for an alarm that is not in the reply."""
    if not record.tokens or not (record.scores or record.risks):
        return _unscored(record)
    tokens, alarm_at, start = record.tokens, record.alarm_at, record.loop_start
    if alarm_at is not None and alarm_at >= len(tokens):
        raise ValueError(f"its `alarm_at` is {alarm_at:,}, and it has {len(tokens):,} tokens")
    ids = _ids(record.token_ids, tokens)
    heats = record.scores or trailing_bigrams(ids).tolist()
    labels = record.labels or ([] if (computed := token_labels(ids)) is None else computed.tolist())
    loop = None if alarm_at is None else Loop(alarm_at if start is None else min(start, alarm_at))
    return Marked(True, tokens, ids, heats, record.risks or [], labels, alarm_at, loop)


def with_unit(reply: Marked) -> Marked:
    """A record does not hold its loop's period. Finding it is too slow for a whole list."""
    if reply.scored and reply.alarm_at is not None and reply.loop:
        found = find_loop(reply.ids[: reply.alarm_at + 1], reply.tokens[: reply.alarm_at + 1])
        if found and found.start == reply.loop.start:
            reply.loop = found
    return reply


def _ids(given: Sequence[int] | None, tokens: Sequence[str]) -> Sequence[int]:
    if given and max(given) < 2**32:
        return given
    numbers: dict[str, int] = {}
    return [numbers.setdefault(token, len(numbers)) for token in tokens]


def _unscored(record: Record) -> Marked:
    """In `scan`'s pieces, by `scan`'s rules. Labels are counted in tokens, so pieces have none."""
    pieces = to_pieces(record.completion or "")
    ids, risks = list(map(ord, pieces.codes)), [0.0] * len(pieces.texts)
    reply = Marked(False, pieces.texts, ids, trailing_bigrams(ids).tolist(), risks, [])
    if ids and (loop := find_text_loop(pieces, record.request, record.finish)):
        risks[loop.start : loop.end] = [1.0] * (loop.end - loop.start)
        period = min(len(to_pieces(loop.unit).texts), loop.start)
        reply.alarm_at, reply.loop = loop.start, Loop(loop.start, period)
    return reply
