"""Read the example files and turn each example into a corpus row."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from .collapse import collapse
from .markup import expand_exchange

EXAMPLE = re.compile(r"^@@ (\S+)\n(.*?)\n@@\n(.*?)\n(?=@@ |\Z)", re.MULTILINE | re.DOTALL)


def examples(folder: str) -> Iterator[tuple[str, str, str]]:
    """The id, prompt and reply template of each example in a folder."""
    seen: Counter[str] = Counter()
    for path in sorted((Path(__file__).parent / folder).glob("*.txt")):
        for kind, prompt, reply in EXAMPLE.findall(path.read_text(encoding="utf-8")):
            seen[kind] += 1
            yield f"{kind}-{seen[kind]}", prompt, reply


def rows() -> Iterator[dict[str, str | int]]:
    """Loops, then legitimate replies. Each row is seeded by its id."""
    for name, prompt, reply in examples("loops"):
        completion, start = collapse(reply, Random(name))
        yield {
            "id": name,
            "source": "written-loop",
            "prompt": prompt,
            "completion": completion,
            "expect": "alarm",
            "loop_starts_at_char": start,
        }
    for name, prompt, reply in examples("legitimate"):
        prompt, completion = expand_exchange(prompt, reply, Random(name))
        yield {
            "id": name,
            "source": "written-legitimate",
            "prompt": prompt,
            "completion": completion,
            "expect": "quiet",
        }
