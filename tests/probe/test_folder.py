import pytest
import torch

from degentui.errors import UserError
from degentui.probe.folder import CARD, WEIGHTS, load_probe, save_probe
from tests import tiny


@pytest.fixture
def saved(tiny_model, tmp_path):
    probe = tiny.random_probe(tiny_model)
    save_probe(probe, tmp_path)
    return probe


def test_a_probe_comes_back_the_same(saved, tmp_path):
    loaded, hidden = load_probe(tmp_path), torch.randn(5, 64)
    assert loaded.card == saved.card
    assert loaded.heads.read(hidden) == saved.heads.read(hidden)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (CARD, b'"version": 1', b'"version": 2', "newer degentui"),
        (CARD, b'"block"', b'"layer"', "damaged.*block"),
        (CARD, b'"hidden_size": 64', b'"hidden_size": 32', "damaged"),
        (WEIGHTS, b"{", b"?", "damaged"),
    ],
)
def test_a_damaged_probe_says_so(saved, tmp_path, file, old, new, message):
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes().replace(old, new, 1))
    with pytest.raises(UserError, match=message):
        load_probe(tmp_path)
