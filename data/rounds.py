"""Prints the prompts for one round of sampling: python -m data.rounds ROUND [EARLIER REPLIES...]"""

import json
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data.maths_prompts import maths_rows

PROMPT_FILES = sorted((Path(__file__).parent / "prompts").glob("*.jsonl"))
SHARES = {"greedy": slice(0, 576), "warm": slice(576, 800), "small": slice(800, None), "pool": slice(0, 800)}
FOLLOW_UPS = 1  # for each reply; the prompts offer two


def read(paths: Sequence[Path]) -> list[dict[str, Any]]:
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def first_turns(name: str) -> list[dict[str, Any]]:
    rows = [*maths_rows(), *read(PROMPT_FILES)]
    random.Random(0).shuffle(rows)
    return rows[SHARES[name]]


def follow_ups(replies: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for reply in (reply for reply in replies if reply["finish"] == "eos"):
        chat = reply.get("messages") or [{"role": "user", "content": reply["prompt"]}]
        chat = [*chat, {"role": "assistant", "content": reply["completion"]}]
        for number, text in enumerate(reply.get("followups", ())[:FOLLOW_UPS]):
            messages = [*chat, {"role": "user", "content": text}]
            yield {"id": f"{reply['id']}-{number}", "source": "follow-ups", "messages": messages}


def main(name: str, *earlier: str) -> None:
    for row in follow_ups(read([*map(Path, earlier)])) if name == "follow-ups" else first_turns(name):
        print(json.dumps(row))


if __name__ == "__main__":
    main(*sys.argv[1:])
