"""Judging each method's results."""

import re
import statistics
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from benchmarks.recovery.cases import Case, Result
from degentui.records.measures import DEGENERATING
from degentui.repetition.label import window_repetition
from degentui.training.alarm_figures import share

NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def gibberish_line(healthy: Sequence[Result]) -> float:
    """The mean log-probability of the worst 1% of healthy replies."""
    return float(np.percentile([statistics.fmean(each.new_logprobs) for each in healthy], 1))


def failure(result: Result, line: float) -> str | None:
    """Whether a reply also reads as an answer is for a reader to say."""
    ids = result.token_ids
    if result.finish != "eos":
        return "never ended"
    windows = window_repetition(ids)
    if (
        windows.max() if len(windows) else 1 - len(set(pairwise(ids))) / max(len(ids) - 1, 1)
    ) >= DEGENERATING:
        return "repeats"
    return "gibberish" if statistics.fmean(result.new_logprobs or [0]) <= line else None


def is_right(case: Case, text: str) -> bool:
    """By the last number in the reply."""
    given = [float(number.replace(",", "")) for number in NUMBER.findall(text)[-1:]]
    return given == [float(str(case.example.row.fields["answer"]).replace(",", ""))]


def runaway_table(results: Mapping[str, Sequence[Result]], line: float) -> str:
    lines = [
        "| Method | Recovered | 95% interval | Never ended | Repeats | Gibberish | Mean tokens sampled |"
    ]
    for name, own in results.items():
        failures = [failure(each, line) for each in own]
        low, high = (recovered := share([each is None for each in failures]))["interval"]
        counts = " | ".join(str(failures.count(kind)) for kind in ("never ended", "repeats", "gibberish"))
        tokens = statistics.fmean(each.tokens_sampled for each in own)
        tally = f"{recovered['count']} of {len(own)}"
        lines.append(f"| {name} | {tally} | {low:.2f} to {high:.2f} | {counts} | {tokens:.0f} |")
    return _with_rule(lines)


def maths_table(results: Mapping[str, Sequence[Result]], cases: Sequence[Case]) -> str:
    by_number, lines = (
        {case.number: case for case in cases},
        ["| Method | Healthy replies changed | Right answers |"],
    )
    for name, own in results.items():
        pairs = [(by_number[each.number], each) for each in own]
        healthy = [(case, each) for case, each in pairs if case.example.outcome.kind == "healthy"]
        changed = sum(each.token_ids != case.example.reply_ids for case, each in healthy)
        right = sum(is_right(case, each.completion) for case, each in pairs)
        lines.append(f"| {name} | {changed} of {len(healthy)} | {right} of {len(pairs)} |")
    return _with_rule(lines)


def _with_rule(lines: list[str]) -> str:
    return "\n".join([lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:]])
