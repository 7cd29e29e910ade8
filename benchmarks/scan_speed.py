"""How long `degentui scan` takes on 5,000 replies, start-up included.

uv run python benchmarks/scan_speed.py REPLIES.jsonl
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import typer

from degentui.corpus.output import write_records
from degentui.corpus.rows import read_rows


def main(replies: str, count: int = 5000, runs: int = 3) -> None:
    """Repeats the rows of REPLIES to make up the count. Nothing is cached from one row to the next."""
    rows = [row.fields for row in read_rows(replies, needs=("completion",)) if row.has_text]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "replies.jsonl"
        write_records(path, islice(cycle(rows), count))
        for _ in range(runs):
            started, before = time.perf_counter(), os.times()
            output = subprocess.check_output([sys.executable, "-m", "degentui", "scan", path, "--json"])
            wall, after = time.perf_counter() - started, os.times()
            cpu = after.children_user + after.children_system - before.children_user - before.children_system
            pieces = json.loads(output)["tokens"]
            print(f"{count:,} replies, {pieces:,} pieces: {wall:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    typer.run(main)
