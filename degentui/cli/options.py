"""Options that mean the same in every command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from degentui.errors import UserError
from degentui.records import settings
from degentui.records.events import Message

MODEL, SAMPLING = "Model", "Sampling"


def not_nan(value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # it passes every range check
        raise typer.BadParameter("nan is not a number.")
    return value


Model = Annotated[str, typer.Option(help="A hub id or a folder.", rich_help_panel=MODEL)]
Revision = Annotated[str | None, typer.Option(help="A hub branch, tag or commit.", rich_help_panel=MODEL)]
Device = Annotated[str, typer.Option(help="auto, cuda, cuda:N, mps or cpu.", rich_help_panel=MODEL)]
Dtype = Annotated[
    settings.Dtype, typer.Option(metavar="<str>", help="auto, bfloat16 or float32.", rich_help_panel=MODEL)
]
Probe = Annotated[
    str | None,
    typer.Option(
        help="A probe's folder, or owner/repo or owner/repo/subfolder on the hub.",
        show_default="yours for the model, a shipped one, or one fitted now",
        rich_help_panel=MODEL,
    ),
]
Fit = Annotated[
    bool,
    typer.Option(
        envvar="DEGENTUI_FIT",
        help="Fit a probe, once, for a model that has none. Without one, the text rule alarms.",
        rich_help_panel=MODEL,
    ),
]
Thinking = Annotated[
    bool | None,
    typer.Option(
        "--thinking/--no-thinking",
        help="Let the model think before it answers.",
        show_default="as its chat template does",
        rich_help_panel=SAMPLING,
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
System = Annotated[str | None, typer.Option(help="The system prompt.")]
Theme = Annotated[
    str,
    typer.Option(
        help="dark, light, colour-blind, 16-colour, mono, or one of your own.",
        show_default="dark, if it can show",
    ),
]
Steer = Annotated[
    float,
    typer.Option(
        min=0,
        max=1,
        callback=not_nan,
        help="After a rewind from a loop, push the probed block's states this far from the loop's direction.",
    ),
]
Temperature = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=settings.MAX_TEMPERATURE,
        callback=not_nan,
        help="0 is greedy.",
        show_default="the model's own, or 0.7",
        rich_help_panel=SAMPLING,
    ),
]
TopP = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        callback=not_nan,
        help="Sample from the likeliest tokens that make up this share.",
        show_default="the model's own, or 0.9",
        rich_help_panel=SAMPLING,
    ),
]
MaxTokens = Annotated[
    int | None, typer.Option(min=1, help="The longest reply.", show_default="4096", rich_help_panel=SAMPLING)
]
Seed = Annotated[
    int | None,
    typer.Option(min=0, help="Repeats a run.", show_default="random", rich_help_panel=SAMPLING),
]


def checked_text(text: str, what: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise UserError(f"{what} is not UTF-8 text. Convert it first.") from error
    return text


def system_messages(system: str | None) -> list[Message]:
    return [] if system is None else [Message("system", checked_text(system, "--system"))]
