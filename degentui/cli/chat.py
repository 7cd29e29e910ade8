"""`degentui chat`"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from degentui.cli import options
from degentui.cli.console import require_terminal, tell
from degentui.engine.worker import EngineThread
from degentui.errors import DamagedProbe, UserError
from degentui.records.events import Emit, Event, Message, Notice, Opened
from degentui.records.printable import printable
from degentui.records.session import SessionWriter, latest_session, read_session
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, OnLoop, SamplingChoice

if TYPE_CHECKING:
    from degentui.engine.engine import Engine
    from degentui.tui.chat import ChatApp

QUIT_PATIENCE = 0.5  # seconds


def chat(
    session: Annotated[
        Path | None, typer.Argument(help="With --resume: the saved chat.", show_default="the latest")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on a saved chat.")] = False,
    on_loop: Annotated[
        OnLoop,
        typer.Option(
            help="At an alarm, wait for your choice, only show it, end the reply, or rewind and go on."
        ),
    ] = "pause",
    steer: options.Steer = 0,
    system: options.System = None,
    theme: options.Theme = "dark",
    model: Annotated[
        str | None,
        typer.Option(help="A hub id or a folder.", show_default=LAPTOP_MODEL, rich_help_panel=options.MODEL),
    ] = None,
    probe: options.Probe = None,
    fit: options.Fit = True,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    thinking: options.Thinking = None,
) -> None:
    """Chat with a model, with each token coloured by the probe's score."""
    if session and not resume:
        raise UserError("chat takes no prompt. Use `degentui ask` for one, or --resume for a saved chat.")
    require_terminal("chat", "In a pipe or a script, use `degentui ask`.")
    history = read_session(session or latest_session()).events if resume else []
    choice = ModelChoice(_model_name(model, history), revision, device, dtype)
    sampling, preamble = (
        SamplingChoice(temperature, top_p, max_tokens, seed, thinking),
        options.system_messages(system),
    )

    app, engine = build_chat(choice, probe, sampling, on_loop, preamble, history, theme, fit, steer)
    app.run()
    engine.stop(QUIT_PATIENCE)
    _say_goodbye(app, engine)
    # An ordinary exit would wait for a download's threads, or abort inside torch.
    os._exit(1 if app.failure else app.return_code or 0)


def build_chat(
    choice: ModelChoice,
    probe: str | Path | None,
    sampling: SamplingChoice,
    on_loop: OnLoop = "pause",
    preamble: Sequence[Message] = (),
    history: Sequence[Event] = (),
    theme: str = "dark",
    fit: bool = True,
    steer: float = 0,
) -> tuple["ChatApp", EngineThread]:
    from degentui.tui.chat import ChatApp
    from degentui.tui.theme import load_theme

    def open_engine(emit: Emit) -> "Engine":
        from degentui.api import load_watched
        from degentui.engine.engine import Engine
        from degentui.probe.folder import load_probe

        try:
            named, may_fit = load_probe(probe, emit) if probe else None, fit
        except DamagedProbe as error:
            emit(Notice(f"{error} Going on without it."))
            named, may_fit = None, False
        watched = load_watched(choice, named, emit, fit=may_fit, skip=engine.skipping.is_set)
        return Engine(
            watched, sampling, on_loop=on_loop, steer=steer, preamble=preamble, history=history, emit=emit
        )

    engine = EngineThread(open_engine, SessionWriter(history))
    return ChatApp(engine, choice.name, load_theme(theme), history), engine


def _model_name(named: str | None, history: list[Event]) -> str:
    saved = next((event.scored_by.model for event in history if isinstance(event, Opened)), None)
    if named and saved and named != saved:
        raise UserError(f"That chat holds the tokens of {saved}. Leave out --model to resume it.")
    return named or saved or LAPTOP_MODEL


def _say_goodbye(app: "ChatApp", engine: EngineThread) -> None:
    if app.failure:
        tell(f"degentui: {app.failure}")
    if not engine.saving:
        tell("degentui: this chat could not be saved in full. Check the data folder and the disk.")
    elif engine.session.path:
        tell(f"Saved. See it again with: degentui replay {engine.session.path}")
    if app.unsent:
        print(f"Not sent:\n{printable(app.unsent)}", file=sys.stderr, flush=True)
