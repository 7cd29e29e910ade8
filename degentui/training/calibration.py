"""The bundled calibration text, and the text judges that come with it. `data/calibration.py` makes both."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from safetensors.torch import load_file
from torch import nn

from degentui.corpus.rows import read_rows
from degentui.model.loading import Model
from degentui.probe.judge import Judge
from degentui.training.alarm_figures import DEADLINE
from degentui.training.examples import Example, to_example
from degentui.training.splits import FOLDS

TEXT, JUDGES = "text.jsonl.gz", "judges.safetensors"


class Part(msgspec.Struct, frozen=True):
    """What a row is for: the key `calibration` of its record."""

    fold: int
    use: Literal["fit", "threshold"]  # the latter are the pool's most repetitive healthy replies


class Text(NamedTuple):
    example: Example
    tokens: list[str]
    part: Part


class Calibration(NamedTuple):
    texts: list[Text]
    judges: list[Judge]  # one fitted without each fold, then one fitted on the whole pool
    calm_replies: int  # healthy ones in the pool that are left out, as too varied to alarm


def read_calibration(model: Model, folder: Path) -> Calibration:
    tensors, judges = load_file(folder / JUDGES), [Judge() for _ in range(FOLDS + 1)]
    calm_replies = int(tensors.pop("calm_replies"))
    nn.ModuleList(judges).load_state_dict(tensors)
    texts = []
    for row in read_rows(folder / TEXT, ("completion",)):
        example = to_example(model, row)
        if length := _length_worth_reading(example, model.context_size):
            labels = None if example.labels is None else example.labels[:length]
            cut = example._replace(reply_ids=example.reply_ids[:length], labels=labels)
            texts.append(
                Text(cut, example.texts(model)[:length], msgspec.convert(row.fields["calibration"], Part))
            )
    return Calibration(texts, judges, calm_replies)


def _length_worth_reading(example: Example, context_size: int) -> int:
    room, ended = max(context_size - len(example.prompt_ids), 0), example.outcome
    if ended.kind == "runaway":
        return min(ended.onset + DEADLINE + 1, room) if ended.onset < room else 0
    return room
