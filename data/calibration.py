"""Picks the calibration text from a pool of replies: python -m data.calibration FOLDER REPLIES...

A first launch can read only some 150 replies, and a threshold is set by the worst 20 in 600. So beside
a random sample to fit on, it gets the pool's most repetitive healthy replies, and a count of the rest.
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from degentui.corpus.output import write_records
from degentui.corpus.rows import read_rows
from degentui.model.loading import Model, load_stock_model
from degentui.probe.heads import NO_READING
from degentui.records.settings import ModelChoice
from degentui.repetition.evidence import reply_clues
from degentui.training.alarm_figures import DEADLINE
from degentui.training.calibration import JUDGES, TEXT, Part
from degentui.training.examples import Example, to_examples
from degentui.training.judging import fit_judge
from degentui.training.splits import FOLDS, deal_folds, outside

WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLED_TOKENS = {"healthy": 16_000, "runaway": 21_000, "written": 8_000}  # prompts included
REPETITIVE_REPLIES = 40
KEPT_KEYS = (
    "id",
    "source",
    "model",
    "prompt",
    "messages",
    "completion",
    "finish",
    "expect",
    "loop_starts_at_char",
)


def build(model: Model, pool: Sequence[Example], folder: Path) -> None:
    pool = [each for each in pool if each.outcome.kind != "neither"]
    outcomes, folds = [each.outcome for each in pool], deal_folds(pool)
    clues = [
        reply_clues(each.prompt, each.reply_ids, each.texts(model), [NO_READING] * len(each.reply_ids))
        for each in pool
    ]
    judges = [
        fit_judge(outside(fold, folds, outcomes), outside(fold, folds, clues), with_probe=False)
        for fold in range(FOLDS + 1)
    ]
    healthy = [n for n, each in enumerate(pool) if _kind(each) == "healthy"]
    judged = [(judges[folds[n]].risks(clues[n].features) * ~clues[n].asked_for).max() for n in healthy]
    ranks = np.minimum(_ranks(judged), _ranks([clues[n].repetition.max() for n in healthy]))
    parts = {
        healthy[at]: Part(folds[healthy[at]], "threshold")
        for at in ranks.argsort(stable=True)[:REPETITIVE_REPLIES]
    }
    parts |= {n: Part(folds[n], "fit") for n in _sample(pool)}
    rows = (
        {key: pool[n].row.fields[key] for key in KEPT_KEYS if key in pool[n].row.fields}
        | {"calibration": msgspec.to_builtins(part)}
        for n, part in sorted(parts.items())
    )
    write_records(folder / TEXT, rows)
    calm_replies = torch.tensor(len(set(healthy) - set(parts)))
    (folder / JUDGES).write_bytes(save(nn.ModuleList(judges).state_dict() | {"calm_replies": calm_replies}))


def _kind(example: Example) -> str:
    return "written" if example.row.record.expect else example.outcome.kind


def _ranks(values: Sequence[float]) -> list[int]:
    return list(np.argsort(np.argsort(values)[::-1]))


def _sample(pool: Sequence[Example]) -> list[int]:
    left, chosen = dict(SAMPLED_TOKENS), []
    for number in random.Random(0).sample(range(len(pool)), len(pool)):
        example = pool[number]
        if left[kind := _kind(example)] > 0:
            read = example.outcome.onset + DEADLINE if example.outcome.kind == "runaway" else None
            left[kind] -= len(example.prompt_ids) + len(example.reply_ids[:read])
            chosen.append(number)
    return chosen


def main(folder: str, *replies: str) -> None:
    """Only the smallest model's replies count, so that the text is borrowed for every other model."""
    model = load_stock_model(ModelChoice(WRITER))
    rows = [row for file in replies for row in read_rows(file, ("completion",))]
    build(
        model, to_examples(model, [row for row in rows if row.record.model in (WRITER, None)]), Path(folder)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
