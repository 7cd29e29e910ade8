"""Two CPU processes under `accelerate launch` give what one gives."""

import socket
import subprocess
import sys

import pytest
import torch

from degentui.probe.folder import load_probe
from tests.cli.calling import call, read_lines
from tests.corpora import mixed_rows, write_rows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="clusters run Linux")


@pytest.fixture
def one_and_two(tiny_folder, tmp_path, capsys):
    def run(*command):
        rows = write_rows(tmp_path, mixed_rows(5))
        command = [*command, rows, "--model", tiny_folder, "--dtype", "float32", "--device", "cpu", "-o"]
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launch = [
            "-m",
            "accelerate.commands.launch",
            "--multi_gpu",
            "--num_processes",
            2,
            "--main_process_port",
            port,
        ]
        words = [sys.executable, *launch, "-m", "degentui", *command, tmp_path / "two"]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        printed = call(capsys, *command, tmp_path / "one")[1]
        assert len(done.stdout.splitlines()) == len(printed.splitlines())  # one process reports
        return tmp_path / "one", tmp_path / "two"

    return run


def test_generate(one_and_two):
    one, two = map(read_lines, one_and_two("corpus", "generate", "--max-tokens", 10))
    assert (len(two), two) == (10, one)


def test_score(one_and_two):
    one, two = map(read_lines, one_and_two("score"))
    assert (len(two), two) == (10, one)


def test_train(one_and_two):
    one, two = map(load_probe, one_and_two("probe", "train", "--batch-size", 3, "--learning-rate", 1e-3))
    errors = [[each["rmse"] for each in probe.card.fitted_on["validations"]] for probe in (one, two)]
    assert errors[1] == pytest.approx(errors[0], abs=1e-5)
    torch.testing.assert_close(two.adapter.weights, one.adapter.weights, atol=1e-4, rtol=0)
