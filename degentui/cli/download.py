"""`degentui download`"""

from pathlib import Path
from typing import Annotated

import typer

from degentui.cli import options
from degentui.cli.console import reporting
from degentui.corpus.sources import HUB_NAME
from degentui.errors import UserError
from degentui.records.printable import one_line
from degentui.records.settings import LAPTOP_MODEL


def download(
    model: Annotated[
        str | None, typer.Option(help="A hub id.", show_default=f"{LAPTOP_MODEL}, if nothing is named")
    ] = None,
    revision: Annotated[str | None, typer.Option(help="The model's branch, tag or commit.")] = None,
    probe: Annotated[str | None, typer.Option(help="owner/repo, or owner/repo/subfolder.")] = None,
    dataset: Annotated[str | None, typer.Option(help="owner/name. All its splits are fetched.")] = None,
) -> None:
    """Fetch a model, probe or data set without loading it, for offline nodes. Run it again to update."""
    from degentui.model import hub

    for name in filter(None, (model, probe, dataset)):
        if Path(options.checked_text(name, "The name")).expanduser().exists():
            raise UserError(f"{name} is on this disk already. Name something on the hub.")
    named_set = HUB_NAME.fullmatch(dataset or "")
    if dataset and not named_set:
        raise UserError(f"{dataset} is not the name of a hub data set. Give it as owner/name.")
    model = model or (None if probe or dataset else LAPTOP_MODEL)
    folders = []
    with reporting() as emit:
        if probe:
            folders.append(hub.with_probe(hub.probe_files(probe).download(emit), probe))
        if named_set:
            folders.append(hub.HubFiles("dataset", named_set["name"]).download(emit))
        if model:
            folders.append(hub.with_model(hub.model_files(model, revision).download(emit), model))
    print("\n".join(one_line(str(folder)) for folder in folders))
