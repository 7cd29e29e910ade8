"""Finding the files of a model, a probe or a data set, on disk or on the Hugging Face hub.

What is in the cache is used as it is: compute nodes are often offline, and their cache read-only.
"""

import errno
import io
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import huggingface_hub
from huggingface_hub import errors
from tqdm import tqdm

from degentui.errors import UserError, first_line
from degentui.records.events import Emit, Progress, ignore

CONFIG_FILE, TOKENIZER_FILE = "config.json", "tokenizer.json"
# Repositories also hold ONNX exports, pickles and training logs, often several times the model's size.
MODEL_FILES = (
    CONFIG_FILE,
    "generation_config.json",
    "model*.safetensors*",
    "tokenizer*",
    "chat_template*",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
)
PROBE_FILES = ("*.json", "*.safetensors", "*probe_head.bin", "*pre_head_norm.bin")
HUB_PROBE = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(/(?P<subfolder>\w[\w.-]*(/\w[\w.-]*)*))?/?")


@dataclass(frozen=True)
class HubFiles:
    kind: Literal["model", "probe", "dataset"]  # also the option of `degentui download`
    repository: str
    revision: str | None = None
    patterns: tuple[str, ...] = ("*",)
    subfolder: str = ""

    @property
    def name(self) -> str:
        return f"{self.repository}/{self.subfolder}".rstrip("/")

    def cached(self) -> Path | None:
        try:
            folder = self._snapshot(local_files_only=True)
        except (OSError, errors.HFValidationError):
            return None
        return folder if folder.is_dir() else None

    def download(self, emit: Emit) -> Path:
        label = f"Downloading {self.name}"
        emit(Progress(label))
        try:
            return self._snapshot(tqdm_class=progress_bar_class(label, emit, unit="B"))
        except Exception as error:
            raise UserError(self._explain(error)) from error

    def _snapshot(self, **options: Any) -> Path:
        snapshot = huggingface_hub.snapshot_download(
            self.repository,
            repo_type="dataset" if self.kind == "dataset" else None,
            revision=self.revision,
            allow_patterns=[f"{self.subfolder}/{pattern}".lstrip("/") for pattern in self.patterns],
            **options,
        )
        return Path(snapshot, self.subfolder)

    def _explain(self, error: Exception) -> str:
        name, kind, revision = self.name, self.kind, self.revision
        command = f"`degentui download --{kind} {name}{f' --revision {revision}' if revision else ''}`"
        if isinstance(error, errors.GatedRepoError):
            return f"{name} is gated. Accept its terms on huggingface.co, then run `hf auth login`."
        if isinstance(error, errors.RevisionNotFoundError):
            return f"{name} has no revision {revision!r}. Check --revision."
        refusal = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        if isinstance(error, errors.HFValidationError) or (
            isinstance(refusal, errors.HfHubHTTPError) and refusal.response.status_code in (401, 403, 404)
        ):
            check = f"--{kind} and --revision" if revision else f"--{kind}"
            return (
                f"Unknown {kind} {name}: it is not a folder, nor a hub {kind} that you can read. "
                f"Check {check}."
            )
        if isinstance(error, errors.LocalEntryNotFoundError):
            return f"{name} is not downloaded, and the hub cannot be reached. Run {command} where it can."
        if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EACCES):
            return f"{name} is not downloaded, and the cache is read-only. Run {command} where it is not."
        return f"Downloading {name} failed ({first_line(error)}). Run the command again to retry."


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


def model_files(name: str, revision: str | None) -> HubFiles:
    return HubFiles("model", name, revision, MODEL_FILES)


def model_folder(name: str, revision: str | None, emit: Emit, vet: Callable[[Path], object]) -> Path:
    """`vet` is shown a folder with the config alone, and may refuse the model before its weights come."""
    folder, files = Path(name).expanduser(), model_files(name, revision)
    if folder.is_dir():
        return with_model(folder, name)
    if (cached := files.cached()) and _has_model(cached):
        return cached
    if ((first := replace(files, patterns=(CONFIG_FILE,)).download(emit)) / CONFIG_FILE).exists():
        vet(first)
    return with_model(files.download(emit), name)


def with_model(folder: Path, name: str) -> Path:
    if not _has_model(folder):
        raise UserError(
            f"{name} lacks {CONFIG_FILE} or safetensors weights. Name a transformers language model."
        )
    return folder


def _has_model(folder: Path) -> bool:
    return (folder / CONFIG_FILE).exists() and any(folder.glob("*.safetensors"))


def tokenizer_file(name: str, revision: str | None) -> Path:
    """Fetches nothing else of the model."""
    folder, files = Path(name).expanduser(), HubFiles("model", name, revision, (TOKENIZER_FILE,))
    if not folder.is_dir():
        cached = files.cached()
        folder = cached if cached and (cached / TOKENIZER_FILE).exists() else files.download(ignore)
    if not (folder / TOKENIZER_FILE).exists():
        raise UserError(f"{name} has no {TOKENIZER_FILE}. Give --model a model with a fast tokenizer.")
    return folder / TOKENIZER_FILE


def probe_files(name: str) -> HubFiles:
    if Path(name).parent.is_dir() or not (found := HUB_PROBE.fullmatch(name)):
        raise UserError(
            f"No probe in {name}: there is no such folder. Name one, or owner/repo[/subfolder] on the hub."
        )
    return HubFiles("probe", found["repository"], None, PROBE_FILES, found["subfolder"] or "")


def probe_folder(source: str | Path, emit: Emit) -> Path:
    if (folder := Path(source).expanduser()).exists():
        return folder
    files = probe_files(str(source))
    return files.cached() or with_probe(files.download(emit), files.name)


def with_probe(folder: Path, name: str) -> Path:
    if not folder.is_dir():
        raise UserError(f"The hub has no probe at {name}. Check the subfolder's name.")
    return folder


def downloaded_data_set(name: str) -> Path | None:
    """Only a whole one. The `datasets` library leaves single files in the same cache, but no listing."""
    try:
        huggingface_hub.get_cached_repo_tree(name, repo_type="dataset")
    except (errors.CachedRepoTreeNotFoundError, OSError, ValueError):
        return None
    return HubFiles("dataset", name).cached()
