import numpy as np
import pytest
import torch

from degentui.corpus.rows import read_rows
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.probe.heads import Heads
from degentui.records.events import ignore
from degentui.repetition.outcome import Outcome
from degentui.training import states
from degentui.training.cards import calibrate
from degentui.training.evaluation import evaluate
from degentui.training.examples import to_examples
from degentui.training.fit import fit_probe
from degentui.training.regression import fit_heads
from degentui.training.splits import deal_folds, labelled_splits
from tests.corpora import mixed_rows, write_rows


@pytest.fixture
def examples_of(tiny_model, tmp_path):
    return lambda rows, cap=None: to_examples(
        tiny_model, read_rows(write_rows(tmp_path, rows), ("completion",)), cap
    )


def test_a_probe_tells_unseen_loops_from_unseen_varied_text(tiny_model, examples_of):
    probe = fit_probe(tiny_model, 1, examples_of(mixed_rows(10)))
    assert probe.card.fitted_on["outcomes"] == {"runaway": 10, "healthy": 10}
    assert probe.card.figures["alarm"]["recall"]["count"] == 10
    report = evaluate(Watched(tiny_model, probe), examples_of(mixed_rows(4, seed=1)), False, ignore)
    assert report["gauge"]["auc"] > 0.9
    assert (report["alarm"]["false_alarms"]["count"], report["alarm"]["recall"]["count"]) == (0, 4)
    assert report["alarm"]["delay"]["median"] < 60  # the text rule needs 90


def test_a_corpus_with_no_loops_or_no_labels_or_a_block_out_of_range_is_refused(tiny_model, examples_of):
    with pytest.raises(UserError, match=r"mine.jsonl has too few runaway"):
        fit_probe(tiny_model, 1, examples_of(mixed_rows(6)[6:]), "mine.jsonl")
    with pytest.raises(UserError, match="no labelled token"):
        fit_probe(tiny_model, 1, examples_of(mixed_rows(6, completion="short")))
    with pytest.raises(UserError, match="blocks 0 to 2, and no block 3"):
        states.chosen_block(tiny_model, 3)


def test_ids_from_another_tokenizer_are_replaced_and_a_cap_stands_in_for_the_finish(tiny_model, examples_of):
    own = [*tiny_model.tokenizer.encode("hi"), 257]
    rows = [{"prompt": "a", "completion": "hi", "token_ids": ids} for ids in (own, [5, 6], [9999])]
    assert [example.reply_ids for example in examples_of(rows)] == [own, own[:2], own[:2]]
    loop = [{"prompt": "a", "completion": "abc" * 100}]
    assert [examples_of(loop, cap)[0].outcome.kind for cap in (302, 900)] == ["runaway", "neither"]


def test_a_written_example_says_its_own_outcome_and_a_row_too_long_is_left_out(examples_of):
    rows = [
        {"prompt": "a", "completion": "é, xxxx", "expect": "alarm", "loop_starts_at_char": 4},
        {"prompt": "a", "completion": "x" * 400, "expect": "quiet"},
        {"prompt": "a", "completion": "x" * 2000, "finish": "length"},
    ]
    assert [each.outcome for each in examples_of(rows)] == [Outcome("runaway", 5), Outcome("healthy")]


def test_turns_of_one_chat_share_a_fold_and_given_splits_are_honoured(examples_of):
    rows = mixed_rows(10)
    turns = [("user", rows[0]["prompt"]), ("assistant", "b"), ("user", "more")]
    later = {"messages": [{"role": r, "content": c} for r, c in turns], "completion": "c", "finish": "eos"}
    folds = deal_folds(examples_of([*rows, later]))
    assert (folds[0], len(set(folds))) == (folds[-1], 5)
    examples = examples_of(mixed_rows(3, split="train") + mixed_rows(2, seed=1, split="validation"))
    train, validation = labelled_splits(examples, "corpus")
    assert [each.row.record.split for each in train + validation] == ["train"] * 6 + ["validation"] * 4


def test_the_sample_of_states_has_a_bound_and_matches_its_positions(tiny_model, examples_of, monkeypatch):
    monkeypatch.setattr(states, "SAMPLE_BYTES", 2 * 64 * 2 * 100)
    examples, reader = examples_of(mixed_rows(3)), states.States(tiny_model, [0, 2], ignore, kept_bytes=0)
    positions, hidden = reader.sample(examples, "")
    assert [len(each) for each in hidden] == [100, 100]
    again = [each[1][picked] for each, picked in zip(reader.of_each(examples, ""), positions, strict=True)]
    assert torch.equal(hidden[1], torch.cat(again))


def test_the_alarm_head_is_the_same_on_a_trained_norm_whose_gauge_is_kept(tiny_model, examples_of):
    examples, trained = examples_of(mixed_rows(3)), Heads(64)
    torch.nn.init.uniform_(trained.norm.weight, 0.5, 2)
    torch.nn.init.normal_(trained.norm.bias)
    positions, [hidden] = states.States(tiny_model, [1], ignore).sample(examples, "")
    [plain], [kept] = (
        fit_heads(examples, positions, hidden, torch.ones(6, 1), each) for each in (None, trained)
    )
    assert torch.equal(kept(hidden)[:, 0], trained(hidden)[:, 0])
    assert np.allclose(kept(hidden)[:, 1].detach(), plain(hidden)[:, 1].detach(), atol=1e-4)


def test_a_threshold_aims_one_standard_error_under_its_rate():
    risks = [[0.5 + number / 1000] for number in range(400)]
    threshold = calibrate([Outcome("healthy")] * 400, risks, 0.01)
    assert sum(risk >= threshold for [risk] in risks) == 2  # 4, less its square root


def test_written_examples_set_no_threshold_unless_they_are_most_of_the_corpus(tiny_model, examples_of):
    written = [{"prompt": f"w{n}", "completion": f"{n} is a number", "expect": "quiet"} for n in range(9)]
    for count, counted in ((3, 4), (9, 13)):
        probe = fit_probe(tiny_model, 1, examples_of(mixed_rows(4) + written[:count]))
        assert probe.card.figures["alarm"]["false_alarms"]["of"] == counted
