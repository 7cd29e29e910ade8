"""The replies to start from, and what each method makes of them."""

import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from degentui.corpus.rows import read_rows
from degentui.model.loading import Model
from degentui.records.settings import Sampling
from degentui.training.examples import Example, to_examples

CAP, TOP_K = 768, 50
KINDS = ("runaway", "healthy", "neither")


class Case(NamedTuple):
    """An unguarded reply, as `degentui score` read it."""

    number: int
    example: Example

    @property
    def alarm_at(self) -> int | None:
        return self.example.row.record.alarm_at

    @property
    def troubled(self) -> bool:
        return self.alarm_at is not None or self.example.outcome.kind == "runaway"

    @property
    def sampling(self) -> Sampling:
        fields = self.example.row.fields
        temperature = (fields.get("sampling") or fields)["temperature"]
        return Sampling(temperature, top_k=TOP_K, max_tokens=CAP, seed=self.number)


class Result(msgspec.Struct):
    number: int
    completion: str
    token_ids: list[int]
    finish: str | None
    new_logprobs: list[float]  # under the plain model, of what the method itself wrote
    tokens_sampled: int
    rewinds: int = 0


def read_cases(model: Model, scored: Path) -> list[Case]:
    """Each kind in a fixed random order, so that the first few are a fair sample."""
    examples = enumerate(to_examples(model, read_rows(scored, ("completion", "risks"))))
    cases = [Case(number, example) for number, example in examples]
    kinds = ([case for case in cases if case.example.outcome.kind == kind] for kind in KINDS)
    return [case for kind in kinds for case in random.Random(0).sample(kind, len(kind))]


def kept_results(path: Path) -> dict[int, Result]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return {each.number: each for each in (msgspec.json.decode(line, type=Result) for line in lines)}


def undone(cases: Sequence[Case], path: Path) -> list[Case]:
    done = kept_results(path)
    return [case for case in cases if case.number not in done]


def keep(results: Iterable[Result], path: Path) -> None:
    for result in results:
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(msgspec.to_builtins(result)), file=file)
