"""A probe for any model, from one pass of the calibration text.

So few replies cannot teach a judge: its false alarms would come where they show none. So the judge is one
that reads only the text, and was fitted on a far larger pool. The new alarm head must agree with it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from degentui.folders import calibration_folder
from degentui.model.loading import Model
from degentui.probe.heads import Heads
from degentui.probe.probe import Card, Probe
from degentui.records.events import Emit, Progress
from degentui.repetition.alarm import AlarmRule, Weighing
from degentui.repetition.evidence import Clues, reply_clues
from degentui.repetition.outcome import Outcome
from degentui.training.alarm_figures import threshold_for
from degentui.training.calibration import Calibration, read_calibration
from degentui.training.cards import HeldOut, new_card
from degentui.training.gauge_figures import GaugeTally
from degentui.training.regression import fit_heads, held_out_error
from degentui.training.splits import FOLDS, require_labels, require_outcomes
from degentui.training.states import States

DEPTHS = (0.4, 0.5, 0.6, 0.7)  # of the blocks that are tried; reading deeper takes longer
SAMPLED_TOKENS = 24_000
CAUTION = 10  # for a tenth of the replies that the usual weight decay suits
# Of the pool, whose small writer repeats itself even when healthy.
# On the 360M model's own replies, the first came to between 1 and 2%.
FALSE_ALARMS = (0.04, 0.02)
# The judge is quick and the floor is sure, so most false alarms are allowed to the floor.
JUDGE_SHARE, FLOOR_SHARE = 0.005, 0.015
CORPUS = "The calibration text, in this model's tokens and context,"


class _Candidate(NamedTuple):
    error: float
    block: int
    heads: list[Heads]  # a pair fitted without each fold, then one fitted on all


def first_fit(model: Model, emit: Emit, block: int | None = None) -> Probe:
    emit(Progress("Tokenising"))
    calibration = read_calibration(model, calibration_folder())
    blocks = sorted({int(depth * len(model.blocks)) for depth in DEPTHS}) if block is None else [block]
    states, examples = States(model, blocks, emit), [text.example for text in calibration.texts]
    tried = _candidates(calibration, states, blocks, emit)
    best = min(tried, key=lambda candidate: candidate.error)
    clues, tally = [], GaugeTally()
    reading = states.of_each(examples, "Setting the thresholds")
    for (example, tokens, part), hidden in zip(calibration.texts, reading, strict=True):
        readings = best.heads[part.fold].read(hidden[blocks.index(best.block)])
        clues.append(reply_clues(example.prompt, example.reply_ids, tokens, readings))
        if part.use == "fit" and example.labels is not None:
            tally.add(example.labels, [each.score or 0 for each in readings])
    weighing, held_out = _weigh(calibration, clues)
    method = f"{FOLDS}-fold cross-validation on the calibration text, which also chose the block"
    card = new_card(model, best.block, examples, tally, held_out, FALSE_ALARMS, method)
    errors = {"error_by_block": {each.block: round(each.error, 4) for each in tried}}
    judge, prompts = calibration.judges[-1], frozenset(example.key for example in examples)
    probe = Probe("", card, best.heads[-1], judge, judge, prompts)
    return probe.with_card(weighing=weighing, fitted_on=card.fitted_on | errors)


def summarise(card: Card) -> str:
    alarm, pearson = card.figures["alarm"], card.figures["gauge"]["pearson"]
    caught, false = (f"{alarm[key]['count']} of {alarm[key]['of']}" for key in ("recall", "false_alarms"))
    return (
        f"Fitted a probe at block {card.block}. On held-out text it caught {caught} runaways and rang on "
        f"{false} healthy replies, from a small and repetitive model. Gauge correlation: {pearson:.2f}."
    )


def _candidates(
    calibration: Calibration, states: States, blocks: Sequence[int], emit: Emit
) -> list[_Candidate]:
    examples, parts = [text.example for text in calibration.texts], [text.part for text in calibration.texts]
    fitted = [example for example, part in zip(examples, parts, strict=True) if part.use == "fit"]
    require_labels(fitted, CORPUS)
    require_outcomes(fitted, CORPUS)
    positions, sampled = states.sample(examples, "Reading the calibration text", SAMPLED_TOKENS)
    uses = torch.tensor(
        [[part.use == "fit" and part.fold != held for held in range(FOLDS + 1)] for part in parts]
    )
    tried = []
    for done, (block, hidden) in enumerate(zip(blocks, sampled, strict=True)):
        emit(Progress("Comparing blocks", done, len(blocks)))
        heads = fit_heads(examples, positions, hidden, uses.float(), caution=CAUTION)
        unseen_by = [heads[part.fold] if part.use == "fit" else None for part in parts]
        tried.append(_Candidate(held_out_error(examples, positions, hidden, unseen_by), block, heads))
    return tried


def _weigh(calibration: Calibration, clues: Sequence[Clues]) -> tuple[Weighing, HeldOut]:
    """Brings the floor to the judge's scale. Written examples are picked for being hard, so set no rate."""
    texts, calm = calibration.texts, calibration.calm_replies
    outcomes = [Outcome("neither") if each.row.record.expect else each.outcome for each, *_ in texts]
    outcomes += [Outcome("healthy")] * calm
    folds = [text.part.fold for text in texts] + [number % FOLDS for number in range(calm)]
    unread = [[0.0]] * calm
    judges = [calibration.judges[text.part.fold].risks for text in texts]
    weighing = Weighing(from_little_text=True)
    judged = [weighing.judged(judge, each) for judge, each in zip(judges, clues, strict=True)]
    judge_level = threshold_for(outcomes, [*judged, *unread], JUDGE_SHARE)
    floor_level = threshold_for(outcomes, [*map(weighing.floor, clues), *unread], FLOOR_SHARE)
    weighing = Weighing(round(judge_level / floor_level, 3), from_little_text=True)
    risks = [AlarmRule(1, judge, weighing).risks(each) for judge, each in zip(judges, clues, strict=True)]
    bigrams = [each.repetition.tolist() for each in clues]
    return weighing, HeldOut(outcomes, folds, risks + unread, bigrams + unread)
