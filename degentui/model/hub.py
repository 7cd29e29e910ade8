"""Finding a model's files, on disk or on the Hugging Face hub."""

import io
import threading
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from tqdm import tqdm

from degentui.errors import UserError, first_line
from degentui.records.events import Emit, Progress, ignore

# Repositories also hold ONNX exports, pickles and training logs, often several times the model's size.
MODEL_FILES = [
    "config.json",
    "generation_config.json",
    "model*.safetensors*",
    "tokenizer*",
    "chat_template*",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
]
TOKENIZER_FILE = "tokenizer.json"


def progress_bar_class(label: str, emit: Emit, unit: str) -> type[Any]:
    """A tqdm that draws nothing, and emits the progress of the bars that count in `unit`."""

    furthest = 0  # a download has two bars, for bytes received and bytes written

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal furthest
            if self.unit == unit and self.total and self.n >= furthest:
                furthest = int(self.n)
                emit(Progress(label, furthest, int(self.total)))

    # tqdm's own lock starts a helper process, which fails while a screen has taken over stderr.
    Bar.set_lock(threading.RLock())
    return Bar


def model_folder(name: str, revision: str | None, emit: Emit) -> Path:
    """A model that is in the cache is used as it is, without waiting for the network."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name, revision) or _download(name, revision, emit)
    if not _has_model(folder):
        raise UserError(
            f"{name} lacks config.json or safetensors weights. Name a transformers language model."
        )
    return folder


def tokenizer_file(name: str, revision: str | None) -> Path:
    """Fetches nothing else of the model."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        try:
            cached = huggingface_hub.try_to_load_from_cache(name, TOKENIZER_FILE, revision=revision)
            if isinstance(cached, str):
                return Path(cached)
            folder = Path(
                huggingface_hub.snapshot_download(
                    name,
                    revision=revision,
                    allow_patterns=[TOKENIZER_FILE],
                    tqdm_class=progress_bar_class(name, ignore, unit="B"),
                )
            )
        except Exception as error:
            raise UserError(_explain(name, revision, error)) from error
    if not (folder / TOKENIZER_FILE).exists():
        raise UserError(f"{name} has no {TOKENIZER_FILE}. Give --model a model with a fast tokenizer.")
    return folder / TOKENIZER_FILE


def _has_model(folder: Path) -> bool:
    return (folder / "config.json").exists() and any(folder.glob("*.safetensors"))


def _cached(name: str, revision: str | None) -> Path | None:
    try:
        folder = Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=MODEL_FILES, local_files_only=True
            )
        )
    except (OSError, errors.HFValidationError):
        return None
    return folder if _has_model(folder) else None


def _download(name: str, revision: str | None, emit: Emit) -> Path:
    label = f"Downloading {name}"
    emit(Progress(label))
    bar = progress_bar_class(label, emit, unit="B")
    try:
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=MODEL_FILES, tqdm_class=bar
            )
        )
    except Exception as error:
        raise UserError(_explain(name, revision, error)) from error


def _explain(name: str, revision: str | None, error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms on huggingface.co, then run `hf auth login`."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no revision {revision!r}. Check --revision."
    refusal = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    if isinstance(error, errors.HFValidationError) or (
        isinstance(refusal, errors.HfHubHTTPError) and refusal.response.status_code in (401, 403, 404)
    ):
        check = "--model and --revision" if revision else "--model"
        return f"Unknown model {name}: it is not a folder, nor a hub model that you can read. Check {check}."
    if isinstance(error, errors.LocalEntryNotFoundError):
        return (
            f"{name} is not downloaded, and the hub cannot be reached. Go online, or give --model a folder."
        )
    return f"Downloading {name} failed ({first_line(error)}). Run the command again to retry."
