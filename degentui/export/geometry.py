"""The write-up's Figures 8 and 9, as interactive HTML."""

from typing import Any

import numpy as np
from plotly import graph_objects as go
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from degentui.corpus.projections import Projections
from degentui.export.plots import plain, plots_page
from degentui.export.report import describe_scorer
from degentui.records.measures import name_of

SCALE, LEVELS = "Viridis", 10
MOST_SVG_POINTS = 60_000  # beyond that it takes WebGL, which some machines lack
MOST_LINES = 600
PANEL_HEIGHT = 300


def geometry_page(projections: Projections) -> str:
    measure = projections.usual_measure
    values, name = projections.values(measure), name_of(projections.replies[0], measure)
    tokens = [
        f'"{plain(token)}"<br>token {at} of {plain(each.title)}'
        for each in projections.recordings
        for at, token in enumerate(each.conversation.turns[0].tokens)
    ]
    names = [f"{token}<br>{name} {value:.2f}" for token, value in zip(tokens, values, strict=True)]
    figures = {"scatters": _scatters(projections, values, names), "lines": _lines(projections, values, names)}
    for figure in figures.values():
        bar = {"title": name, "len": 260, "lenmode": "pixels", "y": 1, "yanchor": "top"}
        figure.update_layout(coloraxis={"cmin": 0, "cmax": 1, "colorscale": SCALE, "colorbar": bar})
        figure.update_layout(showlegend=False, hovermode="closest", margin={"t": 40})
    return plots_page(
        "geometry.html",
        projections.title,
        figures,
        projections=projections,
        scorer=describe_scorer(projections.replies[0]),
        lines=min(len(values), MOST_LINES),
    )


def _scatters(projections: Projections, values: Any, names: list[str]) -> Any:
    blocks, variants = projections.blocks, projections.variants
    places = {
        panel.name: (blocks.index(panel.block), variants.index(panel.variant))
        if len(variants) > 1
        else divmod(blocks.index(panel.block), 3)
        for panel in projections.panels
    }
    rows, columns = (max(each) + 1 for each in zip(*places.values(), strict=True))
    titles = {place: name for name, place in places.items()}
    figure = make_subplots(
        rows,
        columns,
        subplot_titles=[titles.get((row, column), "") for row in range(rows) for column in range(columns)],
        vertical_spacing=0.3 / rows,
    )
    kind = go.Scatter if len(values) * len(places) <= MOST_SVG_POINTS else go.Scattergl
    for panel in projections.panels:
        where = {"row": places[panel.name][0] + 1, "col": places[panel.name][1] + 1}
        marker = {"color": values, "coloraxis": "coloraxis", "size": 4}
        x, y = panel.points().tolist()
        points = kind(x=x, y=y, mode="markers", marker=marker, text=names, hoverinfo="text")
        figure.add_trace(points, **where)
        figure.update_xaxes(
            title={"text": f"PC1, {panel.explained[0]:.1%} of variance", "standoff": 4}, **where
        )
        figure.update_yaxes(title={"text": f"PC2, {panel.explained[1]:.1%}", "standoff": 4}, **where)
    return figure.update_layout(height=(PANEL_HEIGHT + 60) * rows + 60)


def _lines(projections: Projections, values: Any, names: list[str]) -> Any:
    """A line has one colour, so the tokens go in a trace for each tenth of the scale."""
    variants = projections.variants
    figure = make_subplots(len(variants), 1, subplot_titles=variants, shared_xaxes=True)
    drawn = np.random.default_rng(0).permutation(len(values))[:MOST_LINES]
    levels = np.minimum(np.nan_to_num(values[drawn]) * LEVELS, LEVELS - 1).astype(int)
    colours = sample_colorscale(SCALE, [(level + 0.5) / LEVELS for level in range(LEVELS)])
    for row, variant in enumerate(variants, 1):
        blocks, firsts = projections.across_blocks(variant)
        for level in np.unique(levels):
            points = drawn[levels == level]
            lines = go.Scatter(
                x=[*blocks, None] * len(points),
                y=[at for point in points for at in (*firsts[:, point].round(3).tolist(), None)],
                text=[names[point] for point in points for _ in range(len(blocks) + 1)],
                mode="lines+markers",
                line={"color": colours[level], "width": 0.6},
                marker={"color": values[points].repeat(len(blocks) + 1), "coloraxis": "coloraxis", "size": 3},
                opacity=0.6,
                hoverinfo="text",
            )
            figure.add_trace(lines, row=row, col=1)
    figure.update_xaxes(title="block", tickvals=projections.blocks, showticklabels=True)
    figure.update_yaxes(title="PC1, in standard deviations")
    return figure.update_layout(height=(PANEL_HEIGHT + 120) * len(variants))
