"""`degentui probe list` and `degentui probe use`"""

from pathlib import Path
from typing import Annotated

import typer

from degentui.cli.console import reporting, tell
from degentui.cli.figures import describe_probes
from degentui.errors import UserError
from degentui.folders import bundled, fitted_folder


def list_probes() -> None:
    """Show the probes at hand, with their models and held-out figures. A model gets the first that fits."""
    print(describe_probes_at_hand())


def describe_probes_at_hand() -> str:
    from degentui.probe import store
    from degentui.probe.folder import load_probe

    places: list[tuple[str, str | Path]] = [
        *(("yours", choice.source) for choice in store.choices()),
        *(("shipped", folder) for folder in store.probe_folders(bundled("probes"))),
        *(("fitted", folder) for folder in store.probe_folders(fitted_folder())),
    ]
    found = []
    for whose, source in places:
        try:
            found.append((whose, str(source), load_probe(source).card))
        except UserError as error:
            tell(str(error))
    return describe_probes(found)


def use(
    probe: Annotated[
        str, typer.Argument(metavar="DIR", help="A folder, or owner/repo or owner/repo/subfolder on the hub.")
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Stop using it. Its files stay.")] = False,
) -> None:
    """Make a probe its model's default. It is used from where it is."""
    from degentui.probe import store
    from degentui.probe.folder import load_probe

    folder, chosen = Path(probe).expanduser().resolve(), store.choices()
    if undo:
        if (kept := [each for each in chosen if each.source not in (probe, str(folder))]) == chosen:
            raise UserError(f"{probe} is no model's default. `degentui probe list` shows yours.")
        store.save_choices(kept)
        return
    with reporting() as emit:
        card = load_probe(probe, emit).card
    if not card.model:
        raise UserError(f"{probe} does not name its model, so it can only be given with --probe.")
    choice = store.Choice(card.model, card.fingerprint, str(folder) if folder.exists() else probe)
    store.save_choices([choice, *(each for each in chosen if not each.is_for(card.model, card.fingerprint))])
    tell(f"{card.model} now uses {choice.source}.")
