"""`degentui doctor`"""

import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import typer

from degentui import folders
from degentui.cli.config import own_keys, read_config
from degentui.cli.probes import describe_probes_at_hand
from degentui.corpus.tables import table
from degentui.errors import UserError, first_line
from degentui.records.events import Notice

Finding = tuple[str, str]
PROBLEM = "PROBLEM: "
GB = 1e9
COLOURS = {
    "truecolor": "true colour",
    "256": "256 colours",
    "standard": "16 colours",
    "windows": "16 colours",
}


def doctor() -> None:
    """Report the device, memory, colour depth, folders and probes. Exits with 1 if it finds a problem."""
    findings = [*_versions(), *_machine(), *_terminal(), *_settings(), *_folders()]
    print(table(findings, "<<"), end="\n\n")
    print(describe_probes_at_hand())
    raise typer.Exit(any(PROBLEM in text for _, text in findings))


def _versions() -> Iterator[Finding]:
    from importlib.metadata import version

    yield "degentui", f"{version('degentui')}, on Python {platform.python_version()}, {platform.platform()}"
    yield "libraries", ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "textual"))


def _machine() -> Iterator[Finding]:
    import psutil
    import torch

    from degentui.model import packed_linear
    from degentui.model.devices import choose_device

    said: list[object] = []
    yield "device", str(device := choose_device("auto", said.append))
    yield from (("", PROBLEM + each.text) for each in said if isinstance(each, Notice))
    for index in range(torch.cuda.device_count() if device.type == "cuda" else 0):
        card = torch.cuda.get_device_properties(index)
        yield f"GPU {index}", f"{card.name}, {card.total_memory / GB:.1f} GB"
    path = "the fast path" if packed_linear.available() else "stock layers"
    yield "CPU", f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}, {path}"
    memory = psutil.virtual_memory()
    yield "memory", f"{memory.available / GB:.1f} GB free of {memory.total / GB:.1f} GB"


def _terminal() -> Iterator[Finding]:
    from rich.console import Console

    depth = COLOURS.get(Console(force_terminal=True).color_system or "", "no colours")
    depth = "no colours, since NO_COLOR is set" if "NO_COLOR" in os.environ else depth
    size = "{} x {}".format(*shutil.get_terminal_size()) if sys.stdout.isatty() else "stdout is not one"
    yield "terminal", f"{os.environ.get('TERM', 'unnamed')}, {depth}, {size}"
    if "TMUX" in os.environ:
        yield "", "In tmux, copying needs `set -g set-clipboard on`."


def _settings() -> Iterator[Finding]:
    from degentui.tui.theme import AUTO, load_theme, theme_files

    path = folders.config_file()
    try:
        theme = read_config().theme
        own_keys()
        for name in {theme or AUTO, *theme_files()} - {AUTO}:
            load_theme(name)
        yield "config", f"{path}{'' if path.exists() else ' (none yet)'}"
    except UserError as error:
        yield "config", f"{PROBLEM}{error}"
    yield "themes", f"{', '.join(theme_files())}; yours go in {folders.themes_folder()}"


def _folders() -> Iterator[Finding]:
    from huggingface_hub.constants import HF_HUB_CACHE

    yield "chats", _describe_folder(folders.sessions_folder(), PROBLEM)
    yield "fitted probes", _describe_folder(folders.fitted_folder(), PROBLEM)
    yield "models", _describe_folder(Path(HF_HUB_CACHE), "")  # a shared cache is often read-only


def _describe_folder(folder: Path, trouble: str) -> str:
    try:
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"?")
        return f"{folder}, {shutil.disk_usage(nearest).free / GB:.1f} GB free"
    except OSError as error:
        return f"{folder}, {trouble}cannot be written to ({error.strerror or first_line(error)})"
