"""Making a probe for a frozen model: both heads, the alarm's thresholds, and held-out figures."""

from collections.abc import Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from degentui.corpus.rows import Row
from degentui.engine.hidden_states import reply_hidden_states
from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.probe.folder import Card, Threshold
from degentui.probe.heads import Heads
from degentui.records.events import Emit, Notice, Progress, ignore
from degentui.repetition.alarm import WINDOW, AlarmRule
from degentui.training.examples import Example, to_example
from degentui.training.metrics import alarm_figures, first_alarm, gauge_figures
from degentui.training.regression import fit_heads

T = TypeVar("T")

DEPTH = 0.6  # the default block, as a share of the model's depth
FOLDS = 5
FALSE_ALARMS = (0.01, 0.05)
LOWEST_THRESHOLD = 0.25  # a handful of calm replies would set it near 0


def fit_probe(
    model: Model, rows: Sequence[Row], block: int | None = None, cap: int | None = None, emit: Emit = ignore
) -> tuple[Card, Heads]:
    block = int(DEPTH * len(model.blocks)) if block is None else block
    if block >= len(model.blocks):
        raise UserError(
            f"{model.name} has blocks 0 to {len(model.blocks) - 1}. Give one of those as --block."
        )
    examples = [example for row in rows if (example := to_example(model, row, cap)).reply_ids]
    folds = _assign_folds(examples)
    healthy = sum(example.outcome.kind == "healthy" for example in examples)
    if healthy < 1 / FALSE_ALARMS[0]:
        emit(Notice(f"With only {healthy} healthy replies, expect more than 1% false alarms."))
    hidden = _read_all(model, examples, block, emit)
    scores, risks = _held_out_readings(examples, hidden, folds, emit)
    card = Card(
        model=model.name,
        revision=model.revision,
        fingerprint=model.fingerprint,
        block=block,
        hidden_size=hidden[0].shape[-1],
        window=WINDOW,
        thresholds=[Threshold(rate, calibrate(examples, risks, rate)) for rate in FALSE_ALARMS],
        fitted_on={
            "replies": len(examples),
            "tokens": sum(map(len, hidden)),
            "written_by": sorted({row.record.model for row in rows if row.record.model}),
        },
        figures={
            "method": f"{FOLDS}-fold cross-validation by prompt, on the corpus that it was fitted on",
            "gauge": gauge_figures(examples, scores),
            "alarm": _held_out_alarm_figures(examples, risks, folds),
        },
    )
    emit(Progress("Fitting", FOLDS, FOLDS + 1))
    return card, fit_heads(examples, hidden)


def calibrate(examples: Sequence[Example], risks: Sequence[Sequence[float]], false_alarms: float) -> float:
    """The lowest threshold at which no more than that share of the healthy replies alarm."""
    pairs = zip(examples, risks, strict=True)
    peaks = sorted((max(risk) for example, risk in pairs if example.outcome.kind == "healthy"), reverse=True)
    just_above = round(peaks[int(false_alarms * len(peaks))] + 1e-4, 4)
    return min(max(just_above, LOWEST_THRESHOLD), 1.0)


def _assign_folds(examples: Sequence[Example]) -> list[int]:
    """Deals prompts out in turn, sorted by outcome, so a prompt has one fold and a fold a fair mix."""
    by_outcome = sorted(examples, key=lambda example: example.outcome.kind)
    prompts = dict.fromkeys(tuple(example.prompt_ids) for example in by_outcome)
    fold_of = {prompt: position % FOLDS for position, prompt in enumerate(prompts)}
    folds = [fold_of[tuple(example.prompt_ids)] for example in examples]
    for kind, meaning in (("runaway", "repeat until the token limit"), ("healthy", "end by themselves")):
        if len({fold for fold, each in zip(folds, examples, strict=True) if each.outcome.kind == kind}) < 2:
            raise UserError(
                f"The corpus has too few {kind} replies, ones that {meaning}. Add some, to several prompts."
                " A runaway needs 256 tokens at least."
            )
    return folds


def _read_all(model: Model, examples: Sequence[Example], block: int, emit: Emit) -> list[Tensor]:
    total, done, hidden = sum(len(example.reply_ids) for example in examples), 0, []
    for example in examples:
        emit(Progress("Reading the corpus", done, total))
        states = reply_hidden_states(model, example.prompt_ids, example.reply_ids, block)
        hidden.append(states.to("cpu", torch.bfloat16, copy=True))
        done += len(states)
    return hidden


def _held_out_readings(
    examples: Sequence[Example], hidden: Sequence[Tensor], folds: Sequence[int], emit: Emit
) -> tuple[list[list[float]], list[list[float]]]:
    """Each reply's scores and risks, from heads that never saw its prompt."""
    heads = {}
    for fold in sorted(set(folds)):
        emit(Progress("Fitting", fold, FOLDS + 1))
        heads[fold] = fit_heads(_outside(fold, folds, examples), _outside(fold, folds, hidden))
    scores, risks = [], []
    for example, states, fold in zip(examples, hidden, folds, strict=True):
        gauge, signals = heads[fold](states).T.tolist()
        scores.append(gauge)
        risks.append(AlarmRule().risks(example.reply_ids, signals))
    return scores, risks


def _held_out_alarm_figures(
    examples: Sequence[Example], risks: Sequence[Sequence[float]], folds: Sequence[int]
) -> dict[str, Any]:
    """Each fold is judged at a threshold set on the others."""
    thresholds = {
        fold: calibrate(_outside(fold, folds, examples), _outside(fold, folds, risks), FALSE_ALARMS[0])
        for fold in set(folds)
    }
    alarms = [first_alarm(risk, thresholds[fold]) for risk, fold in zip(risks, folds, strict=True)]
    return alarm_figures([example.outcome for example in examples], alarms)


def _outside(fold: int, folds: Sequence[int], items: Sequence[T]) -> list[T]:
    return [item for item, own in zip(items, folds, strict=True) if own != fold]
