"""Plotly figures on a page that holds the library too."""

from collections.abc import Mapping
from html import escape
from typing import Any

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from degentui.export.html import render
from degentui.records.printable import one_line


def plots_page(template: str, title: str, figures: Mapping[str, Any], **values: Any) -> str:
    """Each of the `figures` goes in an element with its key as the id."""
    options = {"displaylogo": False, "responsive": True, "showSendToCloud": False}
    drawn = {
        name: Markup(
            figure.update_layout(template="plotly_white").to_html(
                full_html=False, include_plotlyjs=False, div_id=name, config=options
            )
        )
        for name, figure in figures.items()
    }
    return render(template, title=title, figures=drawn, library=Markup(get_plotlyjs()), **values)


def plain(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(one_line(text), quote=False)
