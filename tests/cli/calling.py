"""Running a command, and reading what it wrote."""

import json

from degentui.cli.main import run


def call(capsys, *arguments):
    return run(list(map(str, arguments))), *capsys.readouterr()


def refusal(capsys, *arguments):
    """The one line that a mistake gets."""
    status, out, err = call(capsys, *arguments)
    assert (status > 0, out, len(err.splitlines())) == (True, "", 1)
    return err


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
