"""An output file that a killed job carries on, and that several processes fill.

The first process appends to the file itself, and the others to files in a folder beside it. Until the job
ends, each line carries its row's number. Then the lines are put in order, and the folder goes.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from degentui.corpus.output import cannot_write, check_not_input, check_output, to_line, write_records
from degentui.corpus.rows import Row
from degentui.errors import UserError

ROW = "unfinished_row"


def describe_job(rows: Sequence[Row], settings: dict[str, Any]) -> dict[str, Any]:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(to_line(row.fields))
    job: dict[str, Any] = json.loads(json.dumps({"input": digest.hexdigest(), **settings}, default=str))
    return job


def check_same_job(output: Path, earlier: dict[str, Any], job: dict[str, Any]) -> None:
    if changed := [name for name, value in job.items() if earlier.get(name) != value]:
        raise UserError(
            f"{output} was begun with another {changed[0]}. Run the same command to carry on, "
            "or add --force to start again."
        )


class ResumableOutput:
    def __init__(self, path: Path, rows: Sequence[Row], settings: dict[str, Any]) -> None:
        """A job carries on only with the same rows and `settings`."""
        self._path, self.count = path, len(rows)
        self._folder = path.with_name(f"{path.name}.resume")
        self._job = describe_job(rows, settings)

    def check(self, force: bool, inputs: str) -> None:
        check_not_input(self._path, inputs)
        if force or (earlier := self._earlier_job()) is None:
            check_output(self._path, force)
        else:
            check_same_job(self._path, earlier, self._job)

    def begin(self, force: bool) -> None:
        """For the first process alone, once nothing else can refuse the job."""
        try:
            if force or self._earlier_job() is None:
                shutil.rmtree(self._folder, ignore_errors=True)
                self._path.unlink(missing_ok=True)
                write_records(self._folder / "job.json", [self._job])
            for part in self._parts():
                with part.open("r+b") as file:  # a kill may have cut the last line short
                    file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def pending(self) -> list[int]:
        done = {number for number, _, _ in self._places()}
        return [number for number in range(self.count) if number not in done]

    def add(self, number: int, record: dict[str, Any], rank: int = 0) -> None:
        in_place = rank == 0 and self._path.suffix != ".gz"
        try:
            with (self._path if in_place else self._folder / f"{rank}.jsonl").open("ab") as file:
                file.write(to_line({**record, ROW: number}))
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def records(self) -> Iterator[dict[str, Any]]:
        """In input order, and one at a time, since scored replies are large."""
        places = {number: (part, offset) for number, part, offset in self._places()}
        for number in range(self.count):
            part, offset = places[number]
            with part.open("rb") as file:
                file.seek(offset)
                record = msgspec.json.decode(file.readline())
            record.pop(ROW, None)
            yield record

    def finish(self) -> None:
        write_records(self._path, self.records())
        shutil.rmtree(self._folder)

    def _earlier_job(self) -> dict[str, Any] | None:
        job = self._folder / "job.json"
        return json.loads(job.read_bytes()) if job.exists() else None

    def _parts(self) -> list[Path]:
        in_place = [self._path] if self._path.exists() and self._path.suffix != ".gz" else []
        return [*in_place, *sorted(self._folder.glob("*.jsonl"))]

    def _places(self) -> Iterator[tuple[int, Path, int]]:
        for part in self._parts():
            offset = 0
            with part.open("rb") as file:
                for position, line in enumerate(file):
                    try:  # with no number, the kill came just after the lines were put in order
                        yield msgspec.json.decode(line).get(ROW, position), part, offset
                    except ValueError as error:
                        raise UserError(
                            f"{part}, line {position + 1} is damaged. Delete that line to have it redone."
                        ) from error
                    offset += len(line)
