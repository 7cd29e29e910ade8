"""A probe's figures on replies that it was not fitted on, beside the text rule alone.

uv run python benchmarks/detection.py REPLIES.jsonl --fitted-on CORPUS.jsonl
"""

import json
from pathlib import Path

import typer

from degentui.api import load_watched
from degentui.corpus.rows import read_rows
from degentui.engine.hidden_states import reply_hidden_states
from degentui.records.settings import LAPTOP_MODEL, ModelChoice
from degentui.training.examples import to_example
from degentui.training.metrics import alarm_figures, first_alarm, gauge_figures


def main(
    replies: Path, fitted_on: Path | None = None, model: str = LAPTOP_MODEL, probe: Path | None = None
) -> None:
    """Leaves out the replies to any prompt in FITTED_ON."""
    seen = {tuple(row.record.chat) for row in read_rows(fitted_on)} if fitted_on else set()
    rows = [row for row in read_rows(replies, needs=("completion",)) if tuple(row.record.chat) not in seen]
    watched = load_watched(ModelChoice(model), probe)
    if watched.probe is None:
        raise SystemExit(f"No probe for {model}. Give one with --probe.")
    examples = [to_example(watched.model, row) for row in rows]
    scores, risks, text_risks = [], [], []
    for prompt_ids, ids, _, _ in examples:
        hidden = reply_hidden_states(watched.model, prompt_ids, ids, watched.probe.card.block)
        gauge, signals = watched.probe.heads(hidden).T.tolist()
        scores.append(gauge)
        risks.append(watched.rule.risks(ids, signals))
        text_risks.append(watched.rule.risks(ids, [0.0] * len(ids)))
    detectors = {
        f"alarm set for {each.false_alarms:.0%}": (risks, each.risk) for each in watched.probe.card.thresholds
    }
    detectors["text rule alone"] = text_risks, 1.0
    print(f"{len(examples)} replies\ngauge: {json.dumps(gauge_figures(examples, scores))}")
    for name, (values, threshold) in detectors.items():
        alarms = [first_alarm(reply_values, threshold) for reply_values in values]
        print(f"{name}: {json.dumps(alarm_figures([example.outcome for example in examples], alarms))}")


if __name__ == "__main__":
    typer.run(main)
