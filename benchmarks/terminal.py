"""degentui as a real process, on a terminal that a script reads and types at. Not for Windows."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Mapping
from contextlib import suppress

CODES = re.compile(r"\x1b(\[[0-9;?<>=$ ]*[a-zA-Z]|\][^\a]*\a)")
COMMAND = (sys.executable, "-m", "degentui")


class Terminal:
    def __init__(
        self, *arguments: object, size: tuple[int, int] = (100, 30), env: Mapping[str, str] | None = None
    ) -> None:
        self.descriptor, own = pty.openpty()
        fcntl.ioctl(own, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        inherited = {key: value for key, value in os.environ.items() if "COLOR" not in key}
        self.started, self.output, self._seen = time.perf_counter(), b"", 0
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=own,
            stdout=own,
            stderr=own,
            env={**inherited, "TERM": "xterm-256color", "COLUMNS": "", "LINES": "", **(env or {})},
            start_new_session=True,
        )
        os.close(own)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.descriptor)

    def type(self, keys: str) -> None:
        """What follows is waited for in new output only."""
        self._seen = len(self.output)
        os.write(self.descriptor, keys.encode())

    def read(self, seconds: float) -> int:
        """For that long. Returns the number of bytes."""
        before, end = len(self.output), time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read_some(left)
        return len(self.output) - before

    def wait_for(self, pattern: str, patience: float = 120) -> float:
        """Returns the time at which it showed."""
        end = time.perf_counter() + patience
        while not re.search(
            pattern, text := CODES.sub("", self.output[self._seen :].decode(errors="replace"))
        ):
            if time.perf_counter() > end or (not self._read_some(0.05) and self.process.poll() is not None):
                raise TimeoutError(f"{pattern!r} never showed. The end was: {text[-2000:]}")
            self._seen = max(self._seen, len(self.output) - 100_000)
        return time.perf_counter()

    def wait_for_exit(self, patience: float = 30) -> int:
        end = time.perf_counter() + patience
        while self._read_some(0.01) or self.process.poll() is None:
            if time.perf_counter() > end:
                raise TimeoutError("It did not exit.")
        return self.process.returncode

    def _read_some(self, patience: float) -> bool:
        before = len(self.output)
        if select.select([self.descriptor], [], [], patience)[0]:
            with suppress(OSError):  # the process has closed its end
                self.output += os.read(self.descriptor, 65536)
        return len(self.output) > before
