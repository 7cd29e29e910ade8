"""A probe's figures on a corpus, beside the text rules on the same replies."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from degentui.engine.watched import Watched
from degentui.records.events import Emit, Progress
from degentui.repetition import peers
from degentui.repetition.alarm import AlarmRule, first_alarm
from degentui.repetition.evidence import reply_clues
from degentui.repetition.label import trailing_bigrams
from degentui.training.alarm_figures import DEADLINE, alarm_figures, delay, threshold_for
from degentui.training.examples import Example
from degentui.training.gauge_figures import GaugeTally

MATCHED_RATES = (0.01, 0.02, 0.05)
CURVE_RATES = (0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2)
SMOOTHING, ENTROPY_WINDOW = 16, 32
ALARM, BIGRAMS = "alarm", "trailing bigram repetition"

Traces = dict[str, NDArray[np.float64]]  # for each detector, the value at each token that meets its threshold


def evaluate(watched: Watched, examples: Sequence[Example], entropy: bool, emit: Emit) -> dict[str, Any]:
    overall, by_source = GaugeTally(), defaultdict[str, GaugeTally](GaugeTally)
    traces, total, done = [], sum(len(example.reply_ids) for example in examples), 0
    for example in examples:
        emit(Progress("Scoring", done, total))
        scores, own = _read(watched, example, entropy)
        if example.labels is not None:
            overall.add(example.labels, scores)
            by_source[_source(example)].add(example.labels, scores)
        traces.append(own)
        done += len(scores)
    alarms = [first_alarm(each[ALARM], watched.rule.threshold) for each in traces]
    return {
        "replies": len(examples),
        "gauge": {
            **overall.figures(),
            "by_source": {name: by_source[name].figures() for name in sorted(by_source)},
        },
        "alarm": {**_figures(examples, alarms), "by_source": _by_source(examples, alarms)},
        "detectors": _detectors(watched, examples, traces),
        "curves": _curves(examples, traces),
        **_mistakes(examples, alarms),
    }


def _read(watched: Watched, example: Example, entropy: bool) -> tuple[list[float], Traces]:
    assert watched.probe
    ids = example.reply_ids
    prompt = watched.prompt(example.row.record.chat, example.row.record.template_settings)
    readings, _, entropies, *_ = watched.read(prompt, ids, probabilities=entropy)
    clues = reply_clues(example.prompt, ids, example.texts(watched.model), readings)
    scores = [reading.score or 0.0 for reading in readings]
    traces: dict[str, ArrayLike] = {ALARM: watched.rule.risks(clues)}
    if text_judge := watched.probe.text_judge:
        traces["alarm, without the probe"] = AlarmRule(judge=text_judge.risks).risks(clues.without_probe())
    traces |= {
        "alarm head, without the text": peers.trailing_mean([each.signal for each in readings], SMOOTHING),
        "gauge, smoothed": peers.trailing_mean(scores, SMOOTHING),
        "reply length": np.arange(len(ids)),
        BIGRAMS: trailing_bigrams(ids),
        "longest copied run": peers.copied_run(ids),
    }
    if entropy:  # as the chance of a typical token, so that higher is worse here too
        traces["trailing entropy"] = peers.trailing_mean(np.exp(-np.array(entropies)), ENTROPY_WINDOW)
    return scores, {name: np.asarray(values, dtype=np.float64) for name, values in traces.items()}


def _detectors(
    watched: Watched, examples: Sequence[Example], traces: Sequence[Traces]
) -> list[dict[str, Any]]:
    """First with thresholds that were fixed beforehand, then each with the best one for these replies."""
    assert watched.probe
    outcomes = [example.outcome for example in examples]

    def row(name: str, set_by: str, rate: float | None, threshold: float) -> dict[str, Any]:
        alarms = [first_alarm(each[name], threshold) for each in traces]
        setting = {"threshold_from": set_by, "aimed_at": rate, "threshold": threshold}
        return {"name": name, **setting, **_figures(examples, alarms)}

    card = watched.probe.card
    rows = [row(ALARM, "probe", each.false_alarms, each.risk) for each in card.thresholds]
    if bigrams := card.figures.get("trailing_bigrams"):  # set on the same replies as the probe's own
        rows.append(row(BIGRAMS, "probe", card.thresholds[0].false_alarms, bigrams["threshold"]))
    vllm = _figures(examples, [peers.vllm_alarm(example.reply_ids) for example in examples])
    rows.append(
        {"name": "vLLM's rule", "threshold_from": "rule", "aimed_at": None, "threshold": None, **vllm}
    )
    if any(ended.kind == "healthy" for ended in outcomes):
        for rate in MATCHED_RATES:
            for name in traces[0]:
                threshold = threshold_for(outcomes, [each[name] for each in traces], rate)
                rows.append(row(name, "these replies", rate, threshold))
    return rows


def _curves(examples: Sequence[Example], traces: Sequence[Traces]) -> dict[str, list[dict[str, Any]]]:
    """Each detector's figures, as its threshold falls."""
    outcomes = [example.outcome for example in examples]
    curves: dict[str, list[dict[str, Any]]] = {}
    for name in traces[0] if any(ended.kind == "healthy" for ended in outcomes) else ():
        values = [each[name] for each in traces]
        thresholds = dict.fromkeys(threshold_for(outcomes, values, rate) for rate in CURVE_RATES)
        curves[name] = [
            {"threshold": threshold, **_figures(examples, [first_alarm(each, threshold) for each in values])}
            for threshold in thresholds
        ]
    return curves


def _figures(examples: Sequence[Example], alarms: Sequence[int | None]) -> dict[str, Any]:
    return alarm_figures([example.outcome for example in examples], alarms)


def _by_source(examples: Sequence[Example], alarms: Sequence[int | None]) -> dict[str, Any]:
    numbers = defaultdict(list)
    for number, example in enumerate(examples):
        numbers[_source(example)].append(number)
    return {
        name: _figures([examples[n] for n in numbers[name]], [alarms[n] for n in numbers[name]])
        for name in sorted(numbers)
    }


def _mistakes(examples: Sequence[Example], alarms: Sequence[int | None]) -> dict[str, list[dict[str, Any]]]:
    mistakes: dict[str, list[dict[str, Any]]] = {"falsely_alarmed": [], "missed_or_late": []}
    for (row, *_, ended), alarm in zip(examples, alarms, strict=True):
        where = {"place": row.place, "id": row.record.id, "alarm_at": alarm}
        if ended.kind == "healthy" and alarm is not None:
            mistakes["falsely_alarmed"].append(where)
        elif ended.kind == "runaway" and delay(ended, alarm) > DEADLINE:
            mistakes["missed_or_late"].append({**where, "onset": ended.onset})
    return mistakes


def _source(example: Example) -> str:
    return example.row.record.source or "unknown"
