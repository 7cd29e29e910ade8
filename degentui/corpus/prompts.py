"""Telling prompts apart, so that none is both fitted on and reported on."""

import hashlib

from degentui.records.generation import Record


def prompt_key(record: Record) -> int:
    """The same for all turns and samples of one chat. With no prompt, the id or the reply stands in."""
    opening = next((message.content for message in record.chat if message.role == "user"), "")
    text = " ".join(opening.casefold().split()) or (
        record.completion or "" if record.id is None else f"id {record.id}"
    )
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:7])
