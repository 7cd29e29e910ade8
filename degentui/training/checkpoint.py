"""A training run's state on disk, so that it carries on after a kill."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from degentui.corpus.output import replacing
from degentui.corpus.resumable import check_same_job
from degentui.errors import UserError, first_line
from degentui.folders import CHECKPOINT

SECONDS_APART = 60


class Checkpoint:
    def __init__(self, folder: Path, job: dict[str, Any]) -> None:
        """A run carries on only with the same `job`: its corpus and settings."""
        self._path, self._job = folder / CHECKPOINT, job
        self._saved_at = time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved_at >= SECONDS_APART

    def load(self) -> dict[str, Any] | None:
        if not self._path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self._path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise UserError(
                f"{self._path} is damaged ({first_line(error)}). Add --force to start again."
            ) from error
        check_same_job(self._path.parent, state["job"], self._job)
        return state

    def save(self, state: dict[str, Any]) -> None:
        with replacing(self._path) as unfinished, unfinished.open("wb") as file:
            torch.save({**state, "job": self._job}, file)
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
