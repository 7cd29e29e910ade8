"""A login node fetches, and a compute node then runs from the cache alone."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.cli.calling import read_lines
from tests.cli.hub import serving
from tests.corpora import mixed_rows, write_rows
from tests.probe.checkpoints import save_prewarn, write_json


@pytest.fixture
def hub(tiny_folder, tmp_path):
    root = tmp_path / "hub"
    shutil.copytree(tiny_folder, root / "lab/model")
    (root / "lab/model/pytorch_model.bin").write_bytes(b"a pickle, never fetched")
    for name in ("frozen-L1", "other"):
        save_prewarn(root / "lab/probes" / name, "lab/model")
    (root / "lab/replies").mkdir()
    for split, each in (("train", 3), ("test", 1)):
        write_rows(root / "lab/replies", mixed_rows(each), f"{split}.jsonl")
    with serving(root) as server:
        yield server


@pytest.fixture
def degentui(hub, tmp_path):
    def run(*arguments, python=(), **changes):
        places = {"HF_HOME": str(tmp_path / "hf"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        command = [sys.executable, *python, "-m", "degentui", *map(str, arguments)]
        environment = {**os.environ, **places, **online, **changes}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)

    return run


def state_of(folder):
    """Permissions do not bind root, so any write at all counts."""
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_everything_runs_from_a_read_only_cache_with_no_request(hub, degentui, tmp_path):
    names = ["--model", "lab/model", "--probe", "lab/probes/frozen-L1"]
    fetched = degentui("download", *names, "--dataset", "lab/replies", python=["-X", "importtime"])
    assert (fetched.returncode, len(fetched.stdout.splitlines())) == (0, 3), fetched.stderr[-500:]
    assert "| torch\n" not in fetched.stderr.replace("  ", "")
    assert not [path for path in hub.asked if "pytorch_model" in path or "/other/" in path]
    hub.asked.clear()
    cache, before = tmp_path / "hf", state_of(tmp_path / "hf")
    for path in cache.rglob("*"):
        path.chmod(0o555)
    scored = degentui("score", "lab/replies:test", "-o", tmp_path / "out.jsonl", *names)
    assert scored.returncode == 0, scored.stderr
    assert [row["scored_by"]["origin"] for row in read_lines(tmp_path / "out.jsonl")] == ["PREWARN"] * 2
    labelled = degentui("corpus", "label", "lab/replies", "-o", tmp_path / "labels.jsonl", *names[:2])
    assert (labelled.returncode, len(read_lines(tmp_path / "labels.jsonl"))) == (0, 8)
    assert (hub.asked, state_of(cache)) == ([], before)


def test_a_cache_miss_names_the_command(degentui):
    for arguments, command in [
        (["ask", "hi", "--probe", "lab/probes/other"], "degentui download --probe lab/probes/other"),
        (
            ["corpus", "label", "lab/replies", "-o", "unwritten.jsonl"],
            "degentui download --dataset lab/replies",
        ),
    ]:
        assert command in degentui(*arguments, HF_HUB_OFFLINE="1").stderr


def test_a_model_too_large_is_refused_before_its_weights_are_fetched(hub, degentui):
    config = hub.root / "lab/model/config.json"
    write_json(config, **json.loads(config.read_text()) | {"intermediate_size": 2**36})
    [line] = degentui("ask", "hi", "--model", "lab/model", "--device", "cpu").stderr.splitlines()
    assert "SmolLM2-360M-Instruct" in line
    assert not [path for path in hub.asked if "safetensors" in path]


def test_a_gated_model_and_a_wrong_subfolder_get_one_line(hub, degentui):
    (hub.root / "lab/model/gated").touch()
    for arguments, words in [
        (["--model", "lab/model"], "hf auth login"),
        (["--probe", "lab/probes/L9"], "subfolder"),
    ]:
        [line] = degentui("download", *arguments).stderr.splitlines()
        assert words in line
