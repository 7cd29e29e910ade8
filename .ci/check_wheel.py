"""Checks that the degentui installed in the given folder is whole."""

import sys
from pathlib import Path

from degentui.folders import PACKAGE, calibration_folder
from degentui.probe.store import shipped_probes
from degentui.records.settings import LAPTOP_MODEL
from degentui.tui.theme import load_theme

assert PACKAGE.is_relative_to(sys.argv[1]), f"imported {PACKAGE}, not the wheel"
assert LAPTOP_MODEL in [probe.card.model for probe in shipped_probes()]
assert len(list(calibration_folder().iterdir())) == 2
assert load_theme("dark").dark
assert Path(PACKAGE, "tui", "screen.tcss").is_file()
