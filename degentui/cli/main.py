"""The `degentui` command."""

import io
import os
import sys
from typing import Annotated

import typer

from degentui.cli import (
    ask,
    balance,
    chat,
    doctor,
    download,
    evaluate,
    explore,
    fit,
    generate,
    label,
    probes,
    replay,
    scan,
    score,
    sweep,
    train,
)
from degentui.cli.config import default_map, read_config
from degentui.cli.console import tell
from degentui.errors import UserError

app = typer.Typer(pretty_exceptions_enable=False)
app.command()(chat.chat)
app.command()(ask.ask)
app.command()(replay.replay)
app.command()(score.score)
app.command()(scan.scan)
app.command()(explore.explore)
app.command()(download.download)
app.command()(doctor.doctor)

corpus = typer.Typer(help="Make a corpus of replies.")
corpus.command()(generate.generate)
corpus.command()(label.label)
corpus.command()(balance.balance)
app.add_typer(corpus, name="corpus")

probe = typer.Typer(help="Make and measure probes.")
probe.command()(fit.fit)
probe.command()(train.train)
probe.command()(sweep.sweep)
probe.command("eval")(evaluate.evaluate)
probe.command("list")(probes.list_probes)
probe.command()(probes.use)
app.add_typer(probe, name="probe")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Chat with a local language model while a probe watches it for loops."""
    if version:
        from importlib import metadata

        print(f"degentui {metadata.version('degentui')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    elif context.invoked_subcommand != "doctor":  # which must run to say what is wrong with the file
        context.default_map = default_map(read_config())


def run(arguments: list[str]) -> int:
    """Returns the exit status. A user's mistake gets one line."""
    try:
        return app(arguments, prog_name="degentui", standalone_mode=False, obj=arguments) or 0
    except UserError as error:
        tell(f"degentui: {error}")
        return 1
    except typer.TyperException as error:
        tell(f"degentui: {error.format_message().rstrip('.')}. See --help.")
        return 2


def main() -> None:
    # Libraries read these when imported. Their warnings would land in the middle of a reply.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
