"""The prompts that the empty screen offers."""

from typing import NamedTuple

from textual.content import Content
from textual.widgets import OptionList

from degentui.records.commands import Ask
from degentui.records.settings import SamplingChoice


class Example(NamedTuple):
    ask: Ask
    note: str


GREEDY = SamplingChoice(temperature=0.0)
EXAMPLES = (
    Example(Ask("List all the rivers of Switzerland.", GREEDY), "starts well, then sticks on one name"),
    Example(Ask("Write the lyrics of a pop song about Monday.", GREEDY), "loops on one word"),
    Example(Ask("Factorise 123456 into primes, step by step.", GREEDY), "drifts into a cycle of sums"),
    Example(
        Ask("What is the largest prime factor of 3328?", GREEDY),
        "the write-up's question, which loops Apertus-8B",
    ),
)


class Examples(OptionList, can_focus=False):
    BORDER_TITLE = "Try one with ↑ ↓ and Enter, or type your own"

    def __init__(self) -> None:
        super().__init__(*map(_option, EXAMPLES))


def _option(example: Example) -> Content:
    sampling = example.ask.sampling
    settings = f"temperature {sampling.temperature:g}" + (
        "" if sampling.seed is None else f", seed {sampling.seed}"
    )
    return Content.assemble(example.ask.prompt, (f"\n  {settings} · {example.note}", "$text-muted"))
