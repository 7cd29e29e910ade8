"""The maths prompts, drawn from templates. They are the same on every run."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

TEMPLATES = Path(__file__).parent / "prompts" / "maths_templates.txt"
ROWS = {"word-problems": 120, "maths": 240, "olympiad": 120}
PLACEHOLDER = re.compile(r"<(\d+)-(\d+)>|<([^<>]*\|[^<>]*)>")
MAX_DRAWS = 100


def read_templates(path: Path) -> dict[str, list[str]]:
    """Group the lines of the file under their [source] headers."""
    sections: dict[str, list[str]] = {}
    section: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            section.append(line)
    return sections


def expand(template: str, rng: random.Random) -> str:
    """Replace each <2-9> with an integer in that range and each <a|b> with one of its choices."""

    def draw(match: re.Match[str]) -> str:
        low, high, choices = match.groups()
        return rng.choice(choices.split("|")) if choices else str(rng.randint(int(low), int(high)))

    return PLACEHOLDER.sub(draw, template)


def distinct_prompts(templates: list[str], count: int, rng: random.Random) -> Iterator[str]:
    """Take the templates in turn, drawing again whenever a prompt repeats."""
    seen: set[str] = set()
    for n in range(count):
        template = templates[n % len(templates)]
        for _ in range(MAX_DRAWS):
            prompt = expand(template, rng)
            if prompt not in seen:
                break
        else:
            raise ValueError(f"template has too few variants: {template}")
        seen.add(prompt)
        yield prompt


def maths_rows() -> Iterator[dict[str, str]]:
    rng = random.Random(0)
    templates = read_templates(TEMPLATES)
    for source, count in ROWS.items():
        for n, prompt in enumerate(distinct_prompts(templates[source], count, rng)):
            yield {"id": f"{source}-{n}", "source": source, "prompt": prompt}
