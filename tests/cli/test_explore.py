import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from degentui.corpus.projections import read_projections
from degentui.model.text import encode_chat
from degentui.records.events import Message
from degentui.training.geometry import principal_components
from degentui.tui.replay.explorer import ExploreScreen
from tests import tiny
from tests.chats import records_file
from tests.cli.calling import call, refusal
from tests.tui.driving import showing, shows, strips

TEXTS = ["The river runs down to the sea.", "la la la la la la la la la la"]


@pytest.fixture
def saved(tmp_path, tiny_folder, tiny_model, capsys):
    probe = tiny.saved(tiny.adapted_probe(tiny_model), tmp_path / "probe")
    source = records_file(tmp_path, [{"prompt": "hi", "completion": text} for text in TEXTS])
    model = "--model", tiny_folder, "--probe", probe, "--dtype", "float32"
    assert call(capsys, "explore", source, *model, "-o", tmp_path / "saved.jsonl")[0] == 0
    return tmp_path / "saved.jsonl"


def test_a_panel_is_the_exact_pca_of_transformers_own_states(saved, tiny_folder, tiny_model):
    panels = {panel.name: panel for panel in read_projections(saved).panels}
    assert list(panels) == [f"block {name}" for name in ("0 base", "1 base", "2 base", "0 LoRA", "1 LoRA")]
    stock = AutoModelForCausalLM.from_pretrained(tiny_folder, dtype=torch.float32).requires_grad_(False)
    prompt, states = encode_chat(tiny_model, [Message("user", "hi")]), []
    for text in TEXTS:
        output = stock(torch.tensor([prompt + tiny_model.tokenizer.encode(text)]), output_hidden_states=True)
        states.append(output.hidden_states[2][0, len(prompt) :].numpy())
    left, spreads, _ = np.linalg.svd((joined := np.concatenate(states)) - joined.mean(0))
    base = panels["block 1 base"]
    assert base.explained == pytest.approx(spreads[:2] ** 2 / (spreads**2).sum(), abs=1e-3)
    assert np.abs(base.x) == pytest.approx(np.abs(left[:, 0] * spreads[0]), rel=0.01, abs=0.01)
    assert np.abs(panels["block 1 LoRA"].x) != pytest.approx(np.abs(base.x), rel=0.05)


def test_one_huge_state_does_not_take_the_first_component():
    states = torch.randn(200, 8, generator=torch.Generator().manual_seed(0)) * torch.tensor([3, *[1] * 7]) + 2
    states[7, 5] = 1000
    points, _, usual = principal_components(states)
    assert (~usual).nonzero().tolist() == [[7]]
    assert abs(np.corrcoef(points[usual, 0], states[usual, 0])[0, 1]) > 0.99


async def test_the_cursor_marks_its_token_in_every_panel_with_no_model(saved):
    def marks():
        lines = enumerate(strips(screen)[screen.panels.region.y : screen.panels.region.bottom])
        return [(y, x) for y, line in lines for x, character in enumerate(line.text) if character == "X"]

    async with showing(lambda: ExploreScreen(read_projections(saved)), size=(100, 36)) as (screen, pilot):
        await shows(screen, "block 2: past the adapter", 10)
        first = marks()
        await pilot.press("n")
        assert (len(first), len(marks()), marks() != first) == (5, 5, True)
        await pilot.press("f")
        await shows(screen, "0 LoRA", 10)
        assert len(marks()) == 5


def test_saved_projections_export_and_damaged_ones_are_named(saved, tmp_path, capsys):
    assert call(capsys, "explore", saved, "--export", tmp_path / "out.html")[0] == 0
    assert "block 1 LoRA" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "degentui explore" in refusal(capsys, "replay", saved)
    whole = saved.read_text()
    for old, new, message in [('"version":1', '"version":9', "newer"), ('"x":[', '"x":[1,', "line 4")]:
        saved.write_text(whole.replace(old, new, 1))
        assert message in refusal(capsys, "explore", saved, "--export", tmp_path / "no.html")
