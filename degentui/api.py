"""Loads a model, and finds the probe to watch it."""

from pathlib import Path

from degentui.engine.watched import Watched
from degentui.model.loading import load_stock_model, ready_for
from degentui.probe.folder import load_probe, shipped_probes
from degentui.records.events import Emit, Notice, ignore
from degentui.records.settings import ModelChoice, Use


def load_watched(
    choice: ModelChoice, probe_folder: Path | None = None, emit: Emit = ignore, use: Use = "chat"
) -> Watched:
    probe = load_probe(probe_folder) if probe_folder else None  # first, since it fails fastest
    model = load_stock_model(choice, emit)
    probe = probe or next(
        (each for each in shipped_probes() if each.card.fingerprint == model.fingerprint), None
    )
    if probe is None:
        emit(
            Notice(
                f"No probe for {model.name}, so only the text rule alarms. `degentui probe fit` makes one."
            )
        )
    watched = Watched(model, probe)
    watched.model = ready_for(use, model, emit)  # only now, since an adapter takes the stock layers
    return watched
