"""A list that is kept in a temporary file, so that a corpus need not fit in memory."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from degentui.errors import UserError

T = TypeVar("T")


class Spool(Sequence[T]):
    def __init__(self, items: Iterable[T] = ()) -> None:
        self._offsets = array("q", [0])
        self._file = tempfile.SpooledTemporaryFile(max_size=2**20, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        packed = pickle.dumps(item)
        try:
            self._file.seek(self._offsets[-1])
            if self._file.write(packed) < len(packed):
                raise OSError(0, "the disk is full")
        except OSError as error:
            raise UserError(
                f"Cannot keep the rows in a temporary file: {error.strerror}. Set TMPDIR to a roomier folder."
            ) from error
        self._offsets.append(self._offsets[-1] + len(packed))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        self._file.seek(self._offsets[index])
        return pickle.loads(self._file.read(self._offsets[index + 1] - self._offsets[index]))
