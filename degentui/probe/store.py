"""The probes at hand: those that the user chose, the shipped ones, and those fitted at first launch."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from degentui.errors import UserError, first_line
from degentui.folders import bundled, choices_file, fitted_folder
from degentui.model.loading import Model
from degentui.probe.folder import CARD, load_probe, save_probe
from degentui.probe.probe import Probe

VERSION = 1


class Choice(msgspec.Struct, frozen=True):
    """A probe that the user made its model's default. It stays where it is."""

    model: str
    fingerprint: str
    source: str

    def is_for(self, name: str, fingerprint: str) -> bool:
        if self.fingerprint and fingerprint:
            return self.fingerprint == fingerprint
        return self.model.casefold() == name.casefold()


class _Choices(msgspec.Struct):
    version: int
    probes: list[Choice]


def shipped_probes() -> list[Probe]:
    return [load_probe(folder) for folder in probe_folders(bundled("probes"))]


def probe_folders(parent: Path) -> list[Path]:
    return sorted(card.parent for card in parent.glob(f"[!.]*/{CARD}"))


def choices() -> list[Choice]:
    if not (path := choices_file()).exists():
        return []
    try:
        saved = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Choices)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path} ({first_line(error)}). Mend or delete it.") from error
    if saved.version > VERSION:
        raise UserError(f"{path} is from a newer degentui. Upgrade to read it.")
    return saved.probes


def save_choices(chosen: list[Choice]) -> None:
    path = choices_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(msgspec.json.format(msgspec.json.encode(_Choices(VERSION, chosen))) + b"\n")
        Path(file.name).replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def fitted_place(model: Model) -> Path:
    """A known revision counts too, since the same weights may come with another template or tokenizer."""
    if model.revision:
        return fitted_folder() / f"{model.fingerprint}-{model.revision[:12]}"
    return min(fitted_folder().glob(f"{model.fingerprint}*"), default=fitted_folder() / model.fingerprint)


def keep_fitted(probe: Probe, model: Model) -> None:
    """The folder appears whole or not at all. If another process got there first, its probe stays."""
    place = fitted_place(model)
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=place.parent) as scratch:
            save_probe(probe, Path(scratch, "probe"))
            Path(scratch, "probe").rename(place)
    except OSError as error:
        if not (place / CARD).exists():
            raise UserError(f"Cannot save the probe in {place.parent}: {error.strerror}.") from error


def forget_fitted(model: Model) -> None:
    shutil.rmtree(fitted_place(model), ignore_errors=True)
