"""The pictures of `probe sweep` and `probe eval`."""

from collections.abc import Mapping
from typing import Any

from plotly import graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from degentui.export.plots import plots_page

Figures = Mapping[str, Any]

COLOURS = qualitative.Safe
BY_BLOCK = {"auc": "AUC", "pearson": "Pearson", "rmse": "RMSE (lower is better)"}


def sweep_page(report: Figures, tables: str) -> str:
    figure = make_subplots(1, len(BY_BLOCK), subplot_titles=list(BY_BLOCK.values()))
    for kind, colour in zip(dict.fromkeys(each["kind"] for each in report["blocks"]), COLOURS, strict=False):
        rows = [each for each in report["blocks"] if each["kind"] == kind]
        for column, key in enumerate(BY_BLOCK, 1):
            line = _line(kind, colour, [each["block"] for each in rows], [each[key] for each in rows], column)
            figure.add_trace(line, row=1, col=column)
    figure.update_xaxes(title="block", tickformat="d").update_layout(height=440)
    about = "Each block's gauge against the label, on the validation split."
    title = f"The gauge by block, for {report['model']}"
    return plots_page("study.html", title, {"blocks": figure}, about=about, tables=tables)


def evaluation_page(report: Figures, tables: str) -> str:
    figure = make_subplots(1, 2, subplot_titles=["Recall within 256 tokens", "Median delay, in tokens"])
    curves = [(name, points, False) for name, points in report["curves"].items()]
    for row in report["detectors"]:
        if row["threshold_from"] != "these replies":
            aim = f" for {row['aimed_at']:.0%}" if row["aimed_at"] else ""
            curves.append((f"{row['name']}, as set{aim}", [row], True))
    for number, (name, points, fixed) in enumerate(curves):
        false_alarms = [_share(each["false_alarms"]) for each in points]
        heights = [_share(each["recall"]) for each in points], [each["delay"]["median"] for each in points]
        for column, y in enumerate(heights, 1):
            line = _line(name, COLOURS[number % len(COLOURS)], false_alarms, y, column)
            if fixed:
                line.update(mode="markers", marker={"symbol": "diamond", "size": 12, "line_width": 1})
            figure.add_trace(line if number else line.update(line_width=4), row=1, col=column)
    figure.update_xaxes(title="false alarms, of healthy replies", tickformat=".0%", rangemode="tozero")
    figure.update_yaxes(range=[0, 1.02], row=1, col=1).update_layout(height=560)
    about = (
        "A line sweeps a detector's threshold over these replies. A diamond is a threshold that was fixed "
        "beforehand. Delay is over exact cycles, and has no point where half of them never alarm."
    )
    title = f"The alarm beside the text rules, for {report['scored_by']['model']}"
    return plots_page("study.html", title, {"detectors": figure}, about=about, tables=tables)


def _line(name: str, colour: str, x: list[Any], y: list[Any], column: int) -> Any:
    look = {"mode": "lines+markers", "line_color": colour, "marker_color": colour}
    return go.Scatter(x=x, y=y, name=name, legendgroup=name, showlegend=column == 1, **look)


def _share(share: Figures) -> float | None:
    return share["count"] / share["of"] if share["of"] else None
