"""`degentui probe ...`"""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from degentui.cli import options
from degentui.cli.console import reporting, tell
from degentui.corpus.rows import read_rows
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

app = typer.Typer(help="Make probes.")


@app.command()
def fit(
    corpus: Annotated[
        Path, typer.Option(help="A JSONL file of replies, some of them loops. Any model's will do.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the probe.")],
    block: Annotated[
        int | None, typer.Option(min=0, help="The block to read, from 0.", show_default="60% of the way up")
    ] = None,
    cap: Annotated[
        int | None, typer.Option(min=1, help="The replies' token limit, for rows with no `finish`.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a probe that is already there.")] = False,
    model: options.Model = LAPTOP_MODEL,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Fit a probe on the frozen model, and print its held-out figures."""
    rows = read_rows(corpus, needs=("completion",))
    _check_output(output, force)
    if cap and (unstated := sum(row.record.finish is None for row in rows)):
        tell(f"{unstated} rows have no `finish`. Those of {cap} tokens or more count as cut off.")
    with reporting() as emit:
        emit(Progress("Starting torch"))
        from degentui.model.loading import load_model
        from degentui.probe.folder import save_probe
        from degentui.training.fit import fit_probe

        card, heads = fit_probe(
            load_model(ModelChoice(model, revision, device, dtype), emit), rows, block, cap, emit
        )
    save_probe(card, heads, output)
    print(json.dumps(card.figures, indent=2))
    tell(f"Saved. Use it with: degentui chat --model {model} --probe {output}")


def _check_output(folder: Path, force: bool) -> None:
    """Before the long work, not after it."""
    try:
        if not force and folder.exists() and any(folder.iterdir()):
            raise UserError(f"{folder} is not empty. Choose another folder, or add --force.")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error
