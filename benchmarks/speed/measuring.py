"""A row of the table, and what the measurements share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM

from degentui.api import load_watched
from degentui.corpus.rows import read_rows
from degentui.engine.watched import Watched
from degentui.folders import bundled
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, Use

# None is in the bundled corpus, from which guesses come, and nothing was tuned on them.
PROMPTS = (
    "Why do we have leap years? Explain it to a curious teenager.",
    "Tell a short story about a lighthouse keeper who finds a message in a bottle.",
    "A train covers 210 km in 3 hours, then 160 km in 2 hours. Work out its average speed.",
    "Write a Python function that merges two sorted lists, and explain how it works.",
    "Draft a polite email asking my landlord to repair the heating before winter.",
    "I have never run before. How should I prepare for a 5 km race?",
)
# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Row(NamedTuple):
    what: str
    ours: str
    against: str
    result: float
    least: float | None = None
    most: float | None = None
    unit: str = "x"

    def line(self) -> str:
        target = met = ""
        if self.least is not None:
            target, met = f"{self.least:g}{self.unit}", "yes" if self.result >= self.least else "**no**"
        elif self.most is not None:
            target, met = f"at most {self.most:g}{self.unit}", "yes" if self.result <= self.most else "**no**"
        cells = self.what, self.ours, self.against, f"{self.result:.3g}{self.unit}", target, met
        return f"| {' | '.join(cells)} |"


def faster(what: str, ours: float, peer: str, theirs: float, target: float | None) -> Row:
    """For rates in tokens a second."""
    return Row(what, f"{ours:,.1f} tok/s", f"{peer}: {theirs:,.1f}", ours / theirs, least=target)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_of(runs: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(runs))


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def peak_megabytes(*command: object) -> float:
    return int(run(sys.executable, "-c", PEAK, *command)) / (2**20 if sys.platform == "darwin" else 2**10)


@cache
def laptop_model(use: Use = "chat") -> Watched:
    return load_watched(ModelChoice(device="cpu"), use=use)


def stock_model(name: str = LAPTOP_MODEL, dtype: torch.dtype = torch.bfloat16) -> Any:
    return AutoModelForCausalLM.from_pretrained(name, dtype=dtype).requires_grad_(False)


@cache
def sampled_replies() -> list[dict[str, Any]]:
    """The laptop model's own, from the bundled corpus."""
    rows = read_rows(bundled("probes") / "corpus.jsonl.gz", ("completion",))
    return [row.fields for row in rows if row.record.token_ids]
