"""`degentui scan`"""

import json
from typing import Annotated

import typer

from degentui.cli import source
from degentui.cli.console import tell
from degentui.corpus.findings import TOP, render_summary, summary_figures
from degentui.corpus.rows import FieldMapping, describe_textless, iter_rows

TOKEN_NAME = "word pieces"


def scan(
    file: source.Source,
    top: Annotated[
        int | None,
        typer.Option(min=0, help="How many loops to list.", show_default=f"{TOP}, or all with --json"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
) -> None:
    """Find and rank the loops in a file of replies, by text rules alone. Needs no model."""
    from degentui.corpus.scanning import scan_rows

    found = scan_rows(iter_rows(file, ("completion",), FieldMapping(prompt_field, completion_field)))
    if textless := describe_textless(found.textless):
        tell(textless)
    if as_json:
        figures = summary_figures(found.findings, found.replies, found.pieces, top)
        print(json.dumps({"token_unit": TOKEN_NAME, "rows_without_text": len(found.textless), **figures}))
    else:
        print(
            render_summary(
                found.findings, found.replies, found.pieces, TOP if top is None else top, TOKEN_NAME
            )
        )
