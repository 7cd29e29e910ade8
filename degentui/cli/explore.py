"""`degentui explore`"""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from degentui.cli import corpus_options as shared
from degentui.cli import options, source
from degentui.cli.config import own_keys
from degentui.cli.console import reporting, tell
from degentui.cli.score import tell_of_other_writers
from degentui.cli.terminal import require_terminal, run_screen
from degentui.corpus.columns import FieldMapping, checked
from degentui.corpus.opening import read_playback
from degentui.corpus.output import check_not_input
from degentui.corpus.playback import Recording
from degentui.corpus.rows import Row
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.measures import WINDOW
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

if TYPE_CHECKING:
    from degentui.corpus.projections import Projections
    from degentui.corpus.replies import Entry

LEAST_TOKENS = 3


def explore(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A saved chat, a file of replies, or saved projections.")
    ],
    blocks: Annotated[
        str | None,
        typer.Option(
            "--blocks", "--layers", help="Such as 5,10,28-31.", show_default="six, with the probe's"
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, help="The most replies: by turns a loop and a healthy one.")
    ] = 6,
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="Take the reply with this id. Repeat it.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Save the projections as .jsonl, which opens with no model."),
    ] = None,
    export: shared.Export = None,
    force: options.Force = False,
    theme: options.Theme = "auto",
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    probe: options.Probe = None,
    fit: options.Fit = True,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """See replies' hidden states by PCA, block by block. With -o or --export, no screen opens."""
    from degentui.corpus.projections import is_projections, read_projections, save_projections
    from degentui.export.files import check_export, write_text

    shared.check_page(export, force)
    if output:
        check_not_input(output, file)
        check_export(output, force, (".jsonl",))
    if is_projections(path := Path(file).expanduser()):
        if blocks or ids:
            raise UserError(f"{file} holds finished projections. Leave out --blocks and --id.")
        projections, rows = read_projections(path), []
    else:
        projections, rows = None, _rows(file, FieldMapping(prompt_field, completion_field), ids, limit)
    wanted = None if blocks is None else shared.parse_blocks(blocks)
    if not (output or export):  # before the long work
        from degentui.tui.app import TerminalApp
        from degentui.tui.replay.explorer import ExploreScreen

        require_terminal("explore", "In a script, use --export or -o.")
        app = TerminalApp(lambda: ExploreScreen(found), theme, own_keys())
    choice = ModelChoice(model, revision, device, dtype)
    found = projections or _project(path.name.partition(".")[0], rows, wanted, choice, probe, fit)
    if output:
        save_projections(found, output)
        tell(f"Saved. Open it anywhere with: degentui explore {output}")
    if export:
        from degentui.export.geometry import geometry_page

        write_text(export, geometry_page(found))
        tell(f"Wrote {export}")
    if not (output or export):
        run_screen(app)
        raise typer.Exit(app.return_code or 0)


def _rows(file: str, mapping: FieldMapping, ids: Sequence[str] | None, limit: int) -> list[Row]:
    from degentui.corpus.replies import entry_of

    read = read_playback(file, mapping)
    if isinstance(read, Recording):
        read = [
            entry_of(number, Row(file, checked(row), row)) for number, row in enumerate(read.records(), 1)
        ]
    entries = [entry for entry in read if entry.completion]
    if missing := [each for each in ids or () if each not in {entry.id for entry in entries}]:
        raise UserError(f"{file} has no reply with the id {missing[0]}. `degentui replay` lists them.")
    chosen = [entry for entry in entries if entry.id in ids] if ids else _by_turns(entries)[:limit]
    if not ids and len(chosen) < len(entries):
        tell(f"Taking {len(chosen)} of {len(entries):,} replies. --limit and --id choose others.")
    return [Row(f"{file}, reply {each.number}", checked(row := each.row()), row) for each in chosen]


def _by_turns(entries: Sequence["Entry"]) -> list["Entry"]:
    """Those long enough to have a label come first."""
    ranked = sorted(entries, key=lambda entry: entry.tokens < WINDOW)
    kinds = ([entry for entry in ranked if entry.flagged == flagged] for flagged in (True, False))
    return [entry for pair in zip_longest(*kinds) for entry in pair if entry]


def _project(
    title: str, rows: list[Row], blocks: list[int] | None, choice: ModelChoice, probe: str | None, fit: bool
) -> "Projections":
    tell_of_other_writers(rows, choice.name)
    with reporting() as emit:
        emit(Progress("Starting torch"))
        from degentui.api import load_watched
        from degentui.training.examples import to_examples
        from degentui.training.geometry import project, usual_blocks
        from degentui.training.states import chosen_block

        watched = load_watched(choice, probe, emit, "bulk", fit)
        chosen = [chosen_block(watched.model, block) for block in blocks or usual_blocks(watched)]
        examples = to_examples(watched.model, rows, None, emit)
        if sum(len(example.reply_ids) for example in examples) < LEAST_TOKENS:
            raise UserError(f"PCA needs {LEAST_TOKENS} tokens of replies at least. Choose another file.")
        return project(title, watched, examples, chosen, emit)
