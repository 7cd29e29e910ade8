"""Making a probe from hidden states: both heads, the judge, its thresholds, and held-out figures."""

from collections.abc import Sequence

import torch

from degentui.model.loading import Model
from degentui.probe.heads import Heads
from degentui.probe.probe import Probe
from degentui.records.events import Emit, Notice, Progress, ignore
from degentui.repetition.alarm import AlarmRule
from degentui.repetition.evidence import Clues, reply_clues
from degentui.repetition.outcome import Outcome
from degentui.training.cards import HeldOut, new_card
from degentui.training.examples import Example
from degentui.training.gauge_figures import GaugeTally
from degentui.training.judging import fit_judge
from degentui.training.regression import fit_heads
from degentui.training.splits import FOLDS, deal_folds, outside, require_labels, require_outcomes
from degentui.training.states import States

FALSE_ALARMS = (0.01, 0.05)


def fit_probe(
    model: Model,
    block: int,
    examples: Sequence[Example],
    corpus: str = "The corpus",
    emit: Emit = ignore,
    trained: Heads | None = None,
    trained_on: frozenset[int] = frozenset(),
) -> Probe:
    """A `trained` gauge is kept. The prompts that it was `trained_on` set no threshold and no figure."""
    require_labels(examples, corpus)
    require_outcomes(examples, corpus)
    folds, outcomes = deal_folds(examples), [example.outcome for example in examples]
    unseen = [example.key not in trained_on for example in examples]
    counted = _counted_outcomes(examples, unseen)
    _check_healthy(counted, emit)
    states = States(model, [block], emit)
    positions, [hidden] = states.sample(examples, "Reading the corpus")
    emit(Progress("Fitting the heads"))
    uses = torch.tensor([[*(fold != held for held in range(FOLDS)), True] for fold in folds]).float()
    *heads_without, heads = fit_heads(examples, positions, hidden, uses, trained)
    del hidden
    # The judge must learn from readings like those that it will meet: of prompts that the heads never saw.
    clues, tally = [], GaugeTally()
    reading = states.of_each(examples, "Gathering evidence")
    for example, fold, fresh, [hidden] in zip(examples, folds, unseen, reading, strict=True):
        readings = heads_without[fold].read(hidden)
        clues.append(reply_clues(example.prompt, example.reply_ids, example.texts(model), readings))
        if fresh and example.labels is not None:
            tally.add(example.labels, [each.score or 0 for each in readings])
    risks = _held_out_risks(outcomes, clues, folds, emit)
    held_out = HeldOut(counted, folds, risks, [each.repetition.tolist() for each in clues])
    method = f"{FOLDS}-fold cross-validation by prompt" + (
        ", on the prompts that the adapter was not trained on" if trained_on else ""
    )
    card = new_card(model, block, examples, tally, held_out, FALSE_ALARMS, method)
    judges = fit_judge(outcomes, clues), fit_judge(outcomes, clues, with_probe=False)
    return Probe("", card, heads, *judges, frozenset(example.key for example in examples))


def _counted_outcomes(examples: Sequence[Example], unseen: Sequence[bool]) -> list[Outcome]:
    """Written examples are picked for being hard, so they set no rate unless they are most of the corpus."""
    written = [example.row.record.expect is not None for example in examples]
    mostly_written = 2 * sum(written) > len(written)
    return [
        example.outcome if fresh and (mostly_written or not picked) else Outcome("neither")
        for example, fresh, picked in zip(examples, unseen, written, strict=True)
    ]


def _check_healthy(outcomes: Sequence[Outcome], emit: Emit) -> None:
    if (healthy := sum(ended.kind == "healthy" for ended in outcomes)) < 1 / FALSE_ALARMS[0]:
        emit(
            Notice(f"Only {healthy} healthy replies set the thresholds, so expect more than 1% false alarms.")
        )


def _held_out_risks(
    outcomes: Sequence[Outcome], clues: Sequence[Clues], folds: Sequence[int], emit: Emit
) -> list[list[float]]:
    rules = {}
    for fold in sorted(set(folds)):
        emit(Progress("Fitting the alarm", fold, FOLDS + 2))
        rules[fold] = AlarmRule(
            judge=fit_judge(outside(fold, folds, outcomes), outside(fold, folds, clues)).risks
        )
    return [rules[fold].risks(each) for fold, each in zip(folds, clues, strict=True)]
