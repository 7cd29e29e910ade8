"""Events for a chat that no model wrote."""

import json

from degentui.records import events
from degentui.records.session import encode_session
from degentui.records.settings import Sampling

OPENED = events.Opened(
    events.ScoredBy("owner/some-model", None, "a-probe", "frozen", 3, 0.9), Sampling(), "cpu", 2048
)


def written(branch, tokens, scores=None, start=0):
    scores = scores or [0.1] * len(tokens)
    for index, (text, score) in enumerate(zip(tokens, scores, strict=True), start):
        yield events.Sampled(branch, index, tokens.index(text), text, -0.5, 0.02)
        yield events.Scored(branch, index, score, score, score)


def turn(branch, prompt, tokens, scores=None):
    return [events.Asked(prompt, 10), *written(branch, tokens, scores), events.Finished(branch, "eos")]


def session_file(folder, *chat, name="chat.jsonl"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(encode_session([OPENED, *chat]))
    return folder / name


def scored_record(name, tokens, score, alarm_at=None, **more):
    ids = [tokens.index(token) for token in tokens]
    return {
        "id": name,
        "prompt": f"about {name}",
        "completion": "".join(tokens),
        "tokens": tokens,
        "token_ids": ids,
        "scores": [score] * len(ids),
        "risks": [float(alarm_at is not None and at >= alarm_at) for at in range(len(ids))],
        "alarm_at": alarm_at,
        "loop_start": alarm_at and alarm_at // 2,
        "scored_by": {"model": "owner/some-model", "probe": "a-probe", "block": 3, "threshold": 0.9},
        "finish": "length",
        **more,
    }


FRESH, STUCK = [f"w{number} " for number in range(300)], ["round ", "and "] * 150


def four_records():
    """The probe is right about the first two, and wrong about the others."""
    return [
        scored_record("calm", FRESH, 0.1, source="prose"),
        scored_record("caught", STUCK, 0.95, alarm_at=40, source="maths"),
        scored_record("missed", STUCK[:280], 0.3, source="maths"),
        scored_record("false", FRESH[:260], 0.85, alarm_at=100, source="prose"),
    ]


def records_file(folder, records, name="replies.jsonl"):
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return folder / name
