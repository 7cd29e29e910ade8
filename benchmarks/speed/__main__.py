"""Prints the table of speeds, or the rows named.

uv run python -m benchmarks.speed
uv run python -m benchmarks.speed decode score
"""

import os
import platform
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated

import torch
import transformers
import typer

from benchmarks.speed import chatting, corpora, decoding, llama_cpp, screens
from benchmarks.speed.measuring import Row

ROWS: dict[str, Callable[[], Iterable[Row]]] = {
    "decode": decoding.short_context,
    "decode-135m": partial(decoding.other_model, "135M"),
    "decode-1.7b": partial(decoding.other_model, "1.7B"),
    "llama.cpp": llama_cpp.beside_llama_cpp,
    "watching": decoding.cost_of_watching,
    "long": decoding.long_context,
    "chat": chatting.screen_beside_ask,
    "memory": chatting.peak_memory,
    "quit": chatting.quitting,
    "score": corpora.score,
    "generate": corpora.generate,
    "sweep": corpora.sweep,
    "label": corpora.label,
    "streaming": corpora.streaming,
    "frame": screens.frame,
    "start": screens.start,
    "replay": screens.replay,
}


def main(rows: Annotated[list[str] | None, typer.Argument(help=", ".join(ROWS))] = None) -> None:
    if unknown := set(rows or ()) - set(ROWS):
        raise SystemExit(f"There is no row {unknown.pop()}. Choose from: {', '.join(ROWS)}.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    capability = torch.backends.cpu.get_cpu_capability()
    print(
        f"{platform.machine()}, {capability}, {torch.get_num_threads()} threads, torch {torch.__version__}\n"
    )
    print("| What | degentui | Against | Result | Target | Met |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:  # so that the user's chats and settings stay out of it
        os.environ.update(XDG_DATA_HOME=home, XDG_CONFIG_HOME=home)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each launch would compile its libraries
        for name in rows or ROWS:
            for row in ROWS[name]():
                print(row.line(), flush=True)


typer.run(main)
