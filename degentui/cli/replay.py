"""`degentui replay`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from degentui.cli import options, source
from degentui.cli.chat import ChatPlan, build_chat, run_chat
from degentui.cli.config import own_keys, read_config
from degentui.cli.console import tell
from degentui.cli.score import score
from degentui.cli.terminal import require_terminal, run_screen
from degentui.corpus.columns import FieldMapping
from degentui.corpus.opening import read_playback
from degentui.corpus.output import check_not_input
from degentui.corpus.playback import UNKNOWN_MODEL, Recording
from degentui.records import commands
from degentui.records.session import latest_session
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice

if TYPE_CHECKING:
    from degentui.tui.replay.outcomes import GoLive


def replay(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE]",
            help="A saved chat, or a file of replies.",
            show_default="a list of saved chats and examples",
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            help="Write a .html, .md or .jsonl file and open no screen. With no FILE: the latest chat."
        ),
    ] = None,
    force: options.Force = False,
    theme: options.Theme = "auto",
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="Loaded only if you go on live, or score the file.",
            show_default="the file's own to go on with, and the usual one to score",
            rich_help_panel=options.MODEL,
        ),
    ] = None,
    probe: options.Probe = None,
) -> None:
    """Play, study and export saved chats and replies, with no model."""
    mapping = FieldMapping(prompt_field, completion_field)
    if export:
        _export(file or latest_session(), mapping, export, force)
        return
    from degentui.tui.app import TerminalApp
    from degentui.tui.replay.library import LibraryScreen, screen_for
    from degentui.tui.replay.outcomes import GoLive, Score

    app = TerminalApp(screen_for(file, mapping) if file else LibraryScreen, theme, own_keys())
    require_terminal("replay", "In a script, use --export.")
    match run_screen(app):
        case GoLive() as wanted:
            plan, command = plan_going_live(wanted, model, probe, app.look_name)
            chat_app, engine = build_chat(plan)
            if command:
                engine.send(command)
            run_chat(chat_app, engine)
        case Score(source=unscored):
            scored = _score(unscored, mapping, model, probe)
            replay(str(scored), theme=app.look_name, model=model, probe=probe)
    raise typer.Exit(app.return_code or 0)


def plan_going_live(
    wanted: "GoLive", model: str | None, probe: str | None, theme: str
) -> tuple[ChatPlan, commands.Command | None]:
    """A saved chat keeps its branches. Otherwise the model reads the text afresh, in its own tokens."""
    recording, (turn, token), config = wanted.recording, wanted.at, read_config()
    talk, reply = recording.conversation, recording.conversation.turns[turn]
    name = model or ((config.model or LAPTOP_MODEL) if recording.model == UNKNOWN_MODEL else recording.model)
    choice = ModelChoice(name, None, config.device or "auto", config.dtype or "auto")
    plan = ChatPlan(choice, probe, on_loop=config.on_loop or "pause", theme=theme)
    plan.fit, plan.save = config.fit is not False, config.save is not False
    if recording.history and name == recording.model:
        plan.history = recording.history
        if reply is talk.last and token + 1 == len(reply.tokens):
            return plan, commands.CarryOn() if reply.can_continue else None
        return plan, commands.Rewind(token + 1, turn=turn)
    plan.preamble = talk.messages(reply.prompt, turn, reply.opened)[:-1]
    plan.sampling = SamplingChoice(
        reply.sampling.temperature if talk.opened and talk.opened.sampling else None
    )
    return plan, commands.Ask(reply.prompt, start="".join(reply.tokens[: token + 1]))


def _export(file: str | Path, mapping: FieldMapping, path: Path, force: bool) -> None:
    from degentui.export.files import export_recording, export_report

    check_not_input(path, file)
    read = read_playback(file, mapping)
    if isinstance(read, Recording):
        export_recording(read, path, force)
        if read.note:
            tell(read.note)
    elif len(read) == 1:
        export_recording(read[0].open(), path, force)
    else:
        export_report(Path(file).name, read, path, force)
    tell(f"Wrote {path}")


def _score(file: str, mapping: FieldMapping, model: str | None, probe: str | None) -> Path:
    """Into the working folder. A run that was cut off is carried on."""
    from degentui.export.files import free_name

    config, stem = read_config(), f"{Path(file).name.partition('.')[0]}-scored"
    unfinished = Path(f"{stem}.jsonl.resume").exists()
    output, model = Path(f"{stem}.jsonl") if unfinished else free_name(stem, ".jsonl"), model or config.model
    tell(f"Running: degentui score {file} -o {output} --model {model or LAPTOP_MODEL}")
    score(
        file,
        output,
        prompt_field=mapping.prompt,
        completion_field=mapping.completion,
        model=model or LAPTOP_MODEL,
        probe=probe,
        fit=config.fit is not False,
        device=config.device or "auto",
        dtype=config.dtype or "auto",
    )
    return output
