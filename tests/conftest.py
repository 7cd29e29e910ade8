import os

import hypothesis
import pytest
import torch

import data.calibration
from degentui.corpus.rows import read_rows
from degentui.engine.watched import Watched
from degentui.model.loading import load_model
from degentui.records.settings import ModelChoice
from degentui.training.examples import to_examples
from tests import tiny
from tests.corpora import mixed_rows, write_rows

# The tests run in two processes, whose threads would fight over the cores.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def sessions(tmp_path, monkeypatch):
    """No test touches the user's own chats, on any platform."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: tmp_path / "data" / name)
    return tmp_path / "data" / "degentui" / "sessions"


@pytest.fixture(autouse=True)
def own_probes(tmp_path, monkeypatch):
    """Nor their probes. A test that wants a first-launch fit asks for one."""
    monkeypatch.setenv("DEGENTUI_FIT", "0")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: tmp_path / "config" / name)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name, **_: tmp_path / "fitted" / name)


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_model(tiny_folder):
    return load_model(ModelChoice(str(tiny_folder), device="cpu", dtype="float32"))


@pytest.fixture(scope="session", params=["float32", "bfloat16"])
def watched(request, tiny_folder):
    """On stock layers, then on the fast path with its guessed tokens."""
    model = load_model(ModelChoice(str(tiny_folder), device="cpu", dtype=request.param))
    if request.param == "bfloat16" and not model.packed:
        pytest.skip("this CPU has no fast path")
    return Watched(model, tiny.random_probe(model))


@pytest.fixture(scope="session")
def built_calibration(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    pool = read_rows(write_rows(folder, mixed_rows(14)), ("completion",))
    data.calibration.build(tiny_model, to_examples(tiny_model, pool), folder)
    return folder


@pytest.fixture
def first_launch(own_probes, built_calibration, monkeypatch):
    """Lets a model with no probe fit one, on text that random weights can read."""
    monkeypatch.delenv("DEGENTUI_FIT")
    monkeypatch.setattr("degentui.training.first_fit.calibration_folder", lambda: built_calibration)
