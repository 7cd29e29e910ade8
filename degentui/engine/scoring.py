"""Scoring a reply that any engine wrote."""

from collections.abc import Sequence
from typing import Any

import msgspec
import torch

from degentui.engine.watched import ReadReply, Watched
from degentui.errors import UserError, first_line
from degentui.records.generation import Record
from degentui.repetition.alarm import first_alarm, locate
from degentui.repetition.evidence import reply_clues

SCORE_KEYS = frozenset({"scored_by", "scores", "risks", "alarm_at", "loop_start", "score_error"})


def score_reply(
    watched: Watched, record: Record, ids: Sequence[int], texts: Sequence[str], logprobs: bool
) -> dict[str, Any]:
    return scored_keys(watched, record, ids, texts, read_record(watched, record, ids, logprobs))


def read_record(
    watched: Watched, record: Record, ids: Sequence[int], logprobs: bool, blocks: Sequence[int] = ()
) -> ReadReply:
    """Raises UserError for a reply that the model cannot read."""
    prompt = watched.prompt(record.chat, record.template_settings)
    if (size := len(prompt.ids) + len(ids)) > watched.model.context_size:
        raise UserError(f"its {size:,} tokens exceed the model's context of {watched.model.context_size:,}")
    try:
        return watched.read(prompt, ids, logprobs, blocks)
    except torch.OutOfMemoryError as error:
        raise UserError(f"its {size:,} tokens do not fit in memory ({first_line(error)})") from error
    except FloatingPointError as error:
        raise UserError(str(error)) from error


def scored_keys(
    watched: Watched, record: Record, ids: Sequence[int], texts: Sequence[str], read: ReadReply
) -> dict[str, Any]:
    """Of a generation record."""
    risks = watched.rule.risks(reply_clues(record.chat[-1].content, ids, texts, read.readings))
    alarm_at = first_alarm(risks, watched.rule.threshold)
    return {
        "scored_by": msgspec.to_builtins(watched.scored_by),
        "tokens": list(texts),
        **({"logprobs": [round(value, 5) for value in read.logprobs]} if read.logprobs else {}),
        **({"scores": [reading.score for reading in read.readings]} if watched.probe else {}),
        "risks": risks,
        "alarm_at": alarm_at,
        "loop_start": None if alarm_at is None else locate(ids[: alarm_at + 1], texts[: alarm_at + 1]).start,
    }
