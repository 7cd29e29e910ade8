"""The loops in scored records."""

from typing import Any

from degentui.corpus.findings import Finding
from degentui.repetition.loops import find_loop


def scored_finding(place: str, record: dict[str, Any]) -> Finding | None:
    """None for a reply with no alarm. A loop that the reply left again ends at its last risky token."""
    if (alarm_at := record.get("alarm_at")) is None:
        return None
    tokens, threshold = record["tokens"], record["scored_by"]["threshold"]
    last_risky = max(index for index, risk in enumerate(record["risks"]) if risk >= threshold)
    end = last_risky + 1 if record.get("finish") == "eos" else len(tokens)
    start = record["loop_start"]
    loop = find_loop(record["token_ids"][:end]) or find_loop(record["token_ids"][: alarm_at + 1])
    unit, copies = "", 0
    if loop:
        unit = "".join(tokens[loop.start - loop.period : loop.start])
        copies = 1 + (end - loop.start) // loop.period
    return Finding(
        place, record.get("id"), len(tokens), start, unit, copies, None if end == len(tokens) else end
    )
