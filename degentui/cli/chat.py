"""`degentui chat`"""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from degentui.cli import options
from degentui.cli.config import own_keys
from degentui.cli.console import tell
from degentui.cli.terminal import require_terminal, run_screen
from degentui.engine.worker import EngineThread
from degentui.errors import DamagedProbe, UserError
from degentui.records.events import Emit, Event, Message, Notice, Opened
from degentui.records.printable import printable
from degentui.records.session import SessionWriter, latest_session, read_session
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, OnLoop, SamplingChoice

if TYPE_CHECKING:
    from degentui.engine.engine import Engine
    from degentui.tui.app import TerminalApp
    from degentui.tui.chat.screen import ChatScreen

QUIT_PATIENCE = 0.25  # seconds
CUT_SHORT = "The saved chat ends in mid-line. It goes on from all that came before the cut."


@dataclass
class ChatPlan:
    choice: ModelChoice
    probe: str | Path | None = None
    sampling: SamplingChoice = SamplingChoice()  # noqa: RUF009
    on_loop: OnLoop = "pause"
    preamble: Sequence[Message] = ()
    history: Sequence[Event] = ()
    theme: str = "auto"
    fit: bool = True
    steer: float = 0
    save: bool = True
    markdown: bool = False
    note: str = ""


def chat(
    context: typer.Context,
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
    save: Annotated[bool, typer.Option(help="Keep the chat in a file that only you can read.")] = True,
    markdown: Annotated[bool, typer.Option(help="Start with Markdown shown, not the heatmap.")] = False,
    theme: options.Theme = "auto",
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

    def own(name: str) -> Any:
        """A saved chat's settings come before the config file's."""
        source = context.get_parameter_source(name)
        return None if resume and source and source.name == "DEFAULT_MAP" else context.params[name]

    if session and not resume:
        raise UserError("chat takes no prompt. Use `degentui ask` for one, or --resume for a saved chat.")
    require_terminal("chat", "In a pipe or a script, use `degentui ask`.")
    saved = read_session(session or latest_session()) if resume else None
    history, note = (saved.events, CUT_SHORT * saved.cut_short) if saved else ([], "")
    choice = ModelChoice(_model_name(own("model"), history), revision, device, dtype)
    sampling = SamplingChoice(own("temperature"), own("top_p"), own("max_tokens"), seed, thinking)
    preamble = options.system_messages(own("system"))
    plan = ChatPlan(
        choice, probe, sampling, on_loop, preamble, history, theme, fit, steer, save, markdown, note
    )
    run_chat(*build_chat(plan))


def build_chat(plan: ChatPlan) -> tuple["TerminalApp", EngineThread]:
    from degentui.tui.app import TerminalApp
    from degentui.tui.chat.screen import ChatScreen

    def open_engine(emit: Emit) -> "Engine":
        from degentui.api import load_watched
        from degentui.engine.engine import Engine
        from degentui.probe.folder import load_probe

        if plan.note:
            emit(Notice(plan.note))
        try:
            named, may_fit = load_probe(plan.probe, emit) if plan.probe else None, plan.fit
        except DamagedProbe as error:
            emit(Notice(f"{error} Going on without it."))
            named, may_fit = None, False
        watched = load_watched(plan.choice, named, emit, fit=may_fit, skip=engine.skipping.is_set)
        return Engine(
            watched,
            plan.sampling,
            on_loop=plan.on_loop,
            steer=plan.steer,
            preamble=plan.preamble,
            history=plan.history,
            emit=emit,
        )

    engine = EngineThread(open_engine, SessionWriter(plan.history) if plan.save else None)
    screen = lambda: ChatScreen(engine, plan.choice.name, plan.history, plan.markdown)  # noqa: E731
    return TerminalApp(screen, plan.theme, own_keys()), engine


def run_chat(app: "TerminalApp", engine: EngineThread) -> NoReturn:
    from degentui.tui.chat.screen import ChatScreen

    run_screen(app)
    engine.stop(QUIT_PATIENCE)
    screen = app.first_screen
    assert isinstance(screen, ChatScreen)
    _say_goodbye(screen, engine)
    # An ordinary exit would wait for a download's threads, or abort inside torch.
    os._exit(1 if screen.state.failure else app.return_code or 0)


def _model_name(named: str | None, history: list[Event]) -> str:
    saved = next((event.scored_by.model for event in history if isinstance(event, Opened)), None)
    if named and saved and named != saved:
        raise UserError(f"That chat holds the tokens of {saved}. Leave out --model to resume it.")
    return named or saved or LAPTOP_MODEL


def _say_goodbye(screen: "ChatScreen", engine: EngineThread) -> None:
    if screen.state.failure:
        tell(f"degentui: {screen.state.failure}")
    if not engine.all_saved:
        tell("degentui: this chat could not be saved in full. Check the data folder and the disk.")
    elif engine.session_path:
        tell(f"Saved. See it again with: degentui replay {engine.session_path}")
    if screen.unsent:
        print(f"Not sent:\n{printable(screen.unsent)}", file=sys.stderr, flush=True)
