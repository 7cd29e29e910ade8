import hypothesis
import pytest

from degentui.engine.watched import Watched
from degentui.model.loading import load_model
from degentui.records.settings import ModelChoice
from tests import tiny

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
