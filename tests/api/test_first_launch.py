import json
import shutil

import pytest
import torch

from degentui.api import load_watched
from degentui.folders import calibration_folder, fitted_folder
from degentui.model.loading import load_stock_model
from degentui.probe import store
from degentui.probe.folder import WEIGHTS, load_probe
from degentui.records.events import Notice
from degentui.records.settings import ModelChoice
from degentui.training import states
from degentui.training.calibration import read_calibration
from tests import tiny
from tests.cli.calling import call, read_lines, refusal
from tests.corpora import mixed_rows, write_rows

pytestmark = pytest.mark.usefixtures("first_launch")


@pytest.fixture
def passes(monkeypatch):
    read_reply, made = states.read_reply, []
    monkeypatch.setattr(states, "read_reply", lambda *given: made.append(given[-1]) or read_reply(*given))
    return made


@pytest.fixture
def ask(tiny_folder, capsys):
    def ask(*options, model=tiny_folder):
        status, out, err = call(capsys, "ask", "hi", "--json", "--max-tokens", 3, "--model", model, *options)
        assert status == 0, err
        return json.loads(out), err

    return ask


def test_apertus_gets_a_probe_from_one_pass_and_keeps_it(tmp_path, capsys, passes, ask):
    model = tiny.save_apertus(tmp_path / "apertus", num_hidden_layers=5)
    unseen = write_rows(tmp_path, mixed_rows(3, seed=9))
    _, _, err = call(capsys, "score", unseen, "-o", tmp_path / "out.jsonl", "--model", model)
    assert "On held-out text it caught 14 of 14" in err
    assert passes == [[2, 3]] * 28
    assert [row["alarm_at"] is not None for row in read_lines(tmp_path / "out.jsonl")] == [True] * 3 + [
        False
    ] * 3
    [card] = [load_probe(folder).card for folder in store.probe_folders(fitted_folder())]
    assert str(card.block) == min(card.fitted_on["error_by_block"], key=card.fitted_on["error_by_block"].get)
    record, err = ask(model=shutil.copytree(model, tmp_path / "another name"))
    assert (len(passes), err, record["scored_by"]["probe"]) == (28, "", "fitted at first launch")


def test_other_weights_or_another_revision_get_their_own(tmp_path, tiny_folder, ask):
    revisions = [shutil.copytree(tiny_folder, tmp_path / "snapshots" / name) for name in "ab"]
    for model in (*revisions, tiny.save_model(tmp_path / "other", seed=1)):
        assert "Fitted a probe" in ask(model=model)[1]
    assert ask()[1] == ""  # the same weights, with no revision


def test_the_order_is_named_then_own_then_shipped_then_fitted(tiny_model, tmp_path, capsys, monkeypatch, ask):
    def used(*options):
        return ask(*options)[0]["scored_by"]["probe"]

    named, own, _ = (tiny.saved(tiny.random_probe(tiny_model), tmp_path / at) for at in ("a", "b", "s/c"))
    assert used() == "fitted at first launch"
    monkeypatch.setattr(store, "bundled", lambda _: tmp_path / "s")
    assert used() == "c"
    assert call(capsys, "probe", "use", own)[0] == 0
    assert (used(), used("--probe", named)) == ("b", "a")
    listed = call(capsys, "probe", "list")[1]
    assert [word in listed for word in ("yours", "SmolLM2-360M", "fitted", "14/14")] == [True] * 4
    own.rename(tmp_path / "moved")
    assert "Going on without the probe" in ask()[1]
    assert call(capsys, "probe", "use", own, "--undo")[0] == 0
    assert (used(), ask()[1]) == ("c", "")
    assert "no model's default" in refusal(capsys, "probe", "use", own, "--undo")


def test_probe_fit_with_no_corpus_does_the_same(tiny_folder, tmp_path, capsys, passes, ask):
    _, out, _ = call(capsys, "probe", "fit", "-o", tmp_path / "probe", "--model", tiny_folder)
    assert ("14/14" in out, "trailing bigrams" in out) == (True, True)
    assert (ask("--seed", 0)[0]["risks"], len(passes)) == (
        ask("--seed", 0, "--probe", tmp_path / "probe")[0]["risks"],
        28,
    )
    assert "--corpus" in refusal(capsys, "probe", "fit", "-o", tmp_path / "more", "--limit", 5)


def test_no_fit_gives_no_scores_and_says_why(ask, passes):
    record, err = ask("--no-fit")
    assert ("scores" in record, record["scored_by"]["kind"], passes) == (False, "text", [])
    assert "text rule" in err


def test_a_skip_ends_the_fit_within_a_row_and_keeps_nothing(tiny_folder, passes):
    seen = []
    watched = load_watched(ModelChoice(str(tiny_folder)), emit=seen.append, skip=lambda: len(passes) == 3)
    assert (watched.probe, len(passes), fitted_folder().exists()) == (None, 3, False)
    assert "Skipped" in next(each.text for each in seen if isinstance(each, Notice))
    assert not any(block._forward_pre_hooks or block._forward_hooks for block in watched.model.blocks)


def test_a_fit_that_fails_its_check_says_so_every_time_and_shows_no_gauge(tmp_path, passes, ask):
    folder = tiny.save_model(tmp_path / "blind")
    blind = load_stock_model(ModelChoice(str(folder))).network
    torch.nn.init.ones_(blind.get_input_embeddings().weight)  # every token looks the same
    blind.save_pretrained(folder)
    for _ in range(2):
        record, err = ask(model=folder)
        assert ("failed its held-out check" in err, "scores" in record, len(passes)) == (True, False, 28)


def test_a_context_too_short_to_fit_in_leaves_the_text_rule(tmp_path, ask):
    record, err = ask(model=tiny.save_model(tmp_path / "short", max_position_embeddings=32))
    assert ("Could not fit a probe" in err, record["finish"]) == (True, "length")


def test_a_damaged_cache_is_fitted_again_and_an_unwritable_one_is_survived(ask):
    ask()
    next(fitted_folder().glob(f"*/{WEIGHTS}")).write_bytes(b"")
    assert [words in ask()[1] for words in ("cannot be read", "cannot be read")] == [True, False]
    shutil.rmtree(fitted_folder())
    fitted_folder().touch()
    record, err = ask()
    assert ("Cannot save the probe" in err, len(record["scores"])) == (True, 3)


def test_the_bundled_text_is_borrowed_and_within_the_budget():
    model = load_stock_model(ModelChoice(device="cpu"))
    examples = [text.example for text in read_calibration(model, calibration_folder()).texts]
    assert model.name not in {each.row.record.model for each in examples}
    assert 50_000 < sum(len(each.prompt_ids) + len(each.reply_ids) for each in examples) < 70_000
