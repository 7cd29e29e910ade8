"""Options for commands that read rows."""

from typing import Annotated

import typer

INPUT = "Input"
FORMATS = "JSONL, JSON, Parquet or CSV, a folder of such files, or a hub data set as owner/name:split"

# A string, since a Path would rewrite a hub name on Windows.
Source = Annotated[str, typer.Argument(metavar="FILE", help=f"{FORMATS}.", show_default=False)]
PromptField = Annotated[
    str | None,
    typer.Option(
        help="The column with the prompt or the chat. Dots reach inside one: input.question.",
        show_default="prompt or messages",
        rich_help_panel=INPUT,
    ),
]
CompletionField = Annotated[
    str | None,
    typer.Option(
        help="The column with the reply. Dots reach inside one: answers.0.text.",
        show_default="completion",
        rich_help_panel=INPUT,
    ),
]
