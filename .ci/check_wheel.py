"""Checks that the degentui installed in the given folder is whole, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

from degentui.corpus.library import examples
from degentui.folders import PACKAGE, calibration_folder
from degentui.tui.theme import load_theme, theme_files

installed, checkout = Path(sys.argv[1]), Path(__file__).resolve().parents[1]
sys.path.append(str(checkout))
from benchmarks.terminal import COMMAND, Terminal  # noqa: E402

os.chdir(installed.parent)
os.environ.update(XDG_DATA_HOME=str(installed.parent), XDG_CONFIG_HOME=str(installed.parent))

assert PACKAGE.is_relative_to(installed), f"imported {PACKAGE}, not the wheel"
assert len(list(calibration_folder().iterdir())) == 2
assert len(list(map(load_theme, theme_files()))) == len(list(checkout.glob("themes/*")))
assert len(examples()) == len(list(checkout.glob("examples/*")))
subprocess.run([*COMMAND, "replay", examples()[0].path, "--export", "example.html"], check=True)
with Terminal("chat", "--no-save") as chat:
    chat.wait_for("Try one")
    chat.type("\r")
    chat.wait_for("probe block.*tok/s", patience=900)  # it may have to download the model
