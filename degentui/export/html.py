"""Exports as one HTML file, which needs no network. The templates escape every value."""

from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from degentui.corpus.playback import Recording
from degentui.export.report import Report, describe_reply, describe_scorer, folds
from degentui.records.measures import MEASURES, known_measures, name_of, value_of
from degentui.records.printable import one_line, printable
from degentui.records.reply import Reply

TRACE_POINTS = 400


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        describe_reply=describe_reply, describe_scorer=describe_scorer, heatmap=_heatmap, traces=_traces
    )
    environment.globals.update(measures=MEASURES, name_of=name_of, known_measures=known_measures)
    environment.filters["one_line"] = one_line
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def recording_page(recording: Recording) -> str:
    return render("recording.html", title=recording.title, note=recording.note, talk=recording.conversation)


def report_page(report: Report) -> str:
    return render("report.html", title=report.title, report=report)


def _heatmap(reply: Reply, folded: bool) -> Markup:
    """Not in the template, which is too slow for a million tokens."""
    marks = {rewind.keep: "rewound" for rewind in reply.standing_rewinds if rewind.keep}
    for alarm in reply.alarms:
        marks |= {alarm.loop.start: "start", alarm.index: "alarm"}
    parts: list[str] = []
    at = 0
    for fold in folds(reply) if folded else ():
        parts += _spans(reply, range(at, fold.start), marks)
        text = escape(printable("".join(reply.tokens[fold.start : fold.stop])))
        parts.append(
            f'<details class="fold"><summary>{len(fold):,} tokens of repetition</summary>{text}</details>'
        )
        at = fold.stop
    return Markup("".join([*parts, *_spans(reply, range(at, len(reply.tokens)), marks)]))


def _spans(reply: Reply, tokens: range, marks: dict[int, str]) -> Iterator[str]:
    for token in tokens:
        values = [value_of(reply, measure, token) for measure in MEASURES]
        listed = " ".join("-" if value is None else f"{value:.3f}" for value in values)
        classes = f"h{min(int((values[0] or 0) * 10), 9)} {marks.get(token, '')}".strip()
        text = escape(printable(reply.tokens[token]))
        yield f'<span class="{classes}" data-v="{token} {listed}">{text}</span>'


def _traces(reply: Reply) -> dict[str, str]:
    """The points of each line, in tokens across and hundredths down."""
    lists: dict[str, Sequence[float | None]] = {
        "label": reply.labels,
        "risk": reply.risks,
        "score": reply.heats,
    }
    return {
        name: points for name, values in lists.items() if (points := _points(np.array(values, dtype=float)))
    }


def _points(values: Any) -> str:
    cuts = [*range(0, len(values), -(-len(values) // TRACE_POINTS) or 1), len(values)]
    means = (np.add.reduceat(values, cuts[:-1]) / np.diff(cuts)).tolist() if len(values) else []
    spans = zip(pairwise(cuts), means, strict=True)
    return " ".join(f"{(a + b) / 2:g},{100 - 100 * mean:.0f}" for (a, b), mean in spans if not np.isnan(mean))
