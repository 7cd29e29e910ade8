"""`degentui replay`"""

from pathlib import Path
from typing import Annotated

import typer

from degentui.cli import options
from degentui.cli.console import require_terminal
from degentui.corpus.playback import read_playback
from degentui.records.session import latest_session


def replay(
    file: Annotated[
        Path | None,
        typer.Argument(help="A saved chat, or records from `ask --json`.", show_default="the latest chat"),
    ] = None,
    theme: options.Theme = "dark",
) -> None:
    """Show a saved chat again, with its scores and without loading a model."""
    from degentui.tui.replay import ReplayApp
    from degentui.tui.theme import load_theme

    app = ReplayApp(read_playback(file or latest_session()), load_theme(theme))
    require_terminal("replay", "In a script, read the file itself: it is JSON Lines.")
    app.run()
    raise typer.Exit(app.return_code or 0)
