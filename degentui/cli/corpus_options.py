"""What the commands that fit and measure probes share."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from degentui.cli import source
from degentui.cli.options import not_nan
from degentui.errors import UserError

RECIPE = "LoRA recipe"
BLOCK_RANGE = re.compile(r"(\d{1,4})(?:-(\d{1,4}))?")

Corpus = Annotated[
    str, typer.Argument(metavar="CORPUS", help=f"Replies, some of them loops: {source.FORMATS}.")
]
Block = Annotated[
    int | None,
    typer.Option(
        min=0,
        help="The block to read, from 0.",
        show_default="60% of the way up, or the best of four on the calibration text",
    ),
]
Cap = Annotated[int | None, typer.Option(min=1, help="The replies' token limit, for rows with no `finish`.")]
Limit = Annotated[
    int | None, typer.Option(min=1, help="Use this many rows, drawn with a fixed seed.", show_default="all")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
Export = Annotated[Path | None, typer.Option(help="Write the pictures to this .html file.")]
Rank = Annotated[int, typer.Option(min=1, help="Of the adapters.", rich_help_panel=RECIPE)]
Alpha = Annotated[int, typer.Option(min=1, help="Their scale is alpha / rank.", rich_help_panel=RECIPE)]
Dropout = Annotated[float, typer.Option(min=0, max=0.99, callback=not_nan, rich_help_panel=RECIPE)]
LearningRate = Annotated[float, typer.Option(min=0, max=1, callback=not_nan, rich_help_panel=RECIPE)]
BatchSize = Annotated[
    int, typer.Option(min=1, help="Replies in a step, over all processes.", rich_help_panel=RECIPE)
]
Epochs = Annotated[int, typer.Option(min=1, rich_help_panel=RECIPE)]
Seed = Annotated[int, typer.Option(min=0, max=2**32, rich_help_panel=RECIPE)]


def command_line(arguments: Sequence[str]) -> str:
    """For a probe's card. Folders above the working one are left out, since cards get shared."""
    shown = (Path(word).name if Path(word).is_absolute() else word for word in arguments)
    return shlex.join(["degentui", *shown])


def parse_blocks(text: str) -> list[int]:
    blocks: set[int] = set()
    for part in text.replace(",", " ").split() or [""]:
        found = BLOCK_RANGE.fullmatch(part)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise UserError(f"--blocks cannot hold {part!r}. Give numbers from 0, and ranges: 10,14,28-31.")
        blocks.update(span)
    return sorted(blocks)


def check_page(export: Path | None, force: bool) -> None:
    if export:
        from degentui.export.files import HTML, check_export

        check_export(export, force, HTML)
