import json

import pytest

from degentui.probe.folder import load_probe
from degentui.training import states
from tests.cli.calling import call, refusal
from tests.corpora import mixed_rows, write_rows

SPLIT_ROWS = [
    *mixed_rows(6, seed=0, split="train", source="a"),
    *mixed_rows(3, seed=1, split="validation", source="a"),
    *mixed_rows(2, seed=2, split="test", source="a"),
    *mixed_rows(1, seed=3, split="test", source="b\x1b[2J"),
]


@pytest.fixture
def corpus(tmp_path):
    return write_rows(tmp_path, SPLIT_ROWS)


@pytest.fixture
def model(tiny_folder):
    return ["--model", tiny_folder, "--dtype", "float32"]


def test_eval_keeps_to_the_test_split_and_to_prompts_that_the_fit_never_saw(corpus, model, tmp_path, capsys):
    assert call(capsys, "probe", "fit", "--corpus", corpus, "-o", tmp_path / "probe", *model)[0] == 0
    card = load_probe(tmp_path / "probe").card
    assert (card.fitted_on["replies"], card.command[:38]) == (18, "degentui probe fit --corpus rows.jsonl")
    evaluate = ["probe", "eval", corpus, "--probe", tmp_path / "probe", *model]
    report = json.loads(call(capsys, *evaluate, "--json")[1])
    assert (report["replies"], report["alarm"]["recall"]["count"]) == (6, 3)
    assert [each["tokens"] for each in report["gauge"]["by_source"].values()] == [1206, 603]
    delays = {each["name"]: each["delay"]["median"] for each in report["detectors"]}
    assert (delays["vLLM's rule"], delays["reply length"], "trailing entropy" in delays) == (14, 292, True)
    fixed = {
        each["name"]: each["threshold"] for each in report["detectors"] if each["threshold_from"] == "probe"
    }
    assert fixed["trailing bigram repetition"] == card.figures["trailing_bigrams"]["threshold"]
    assert [each["recall"]["count"] for each in report["curves"]["reply length"]] == [0]
    _, out, err = call(capsys, *evaluate, "--split", "all", "--export", tmp_path / "eval.html")
    assert '"name":"longest copied run"' in (tmp_path / "eval.html").read_text(encoding="utf-8")
    assert "Left out 18 rows" in err
    assert ("longest copied run at 1%" in out, "\x1b" in out) == (True, False)
    assert "fitted on every prompt" in call(capsys, *evaluate, "--split", "train")[2]


def test_a_sweep_reads_each_reply_once_for_all_blocks(corpus, model, capsys, monkeypatch, tmp_path):
    read_reply, passes = states.read_reply, []
    monkeypatch.setattr(states, "read_reply", lambda *given: passes.append(given[-1]) or read_reply(*given))
    report = json.loads(
        call(capsys, "probe", "sweep", corpus, "--json", "--export", tmp_path / "s.html", *model)[1]
    )
    drawn = json.dumps([each["rmse"] for each in report["blocks"]]).replace(" ", "")
    assert f'"x":[0,1,2],"y":{drawn}' in (tmp_path / "s.html").read_text(encoding="utf-8")
    assert passes == [[0, 1, 2]] * 18
    assert [(each["block"], each["tokens"]) for each in report["blocks"]] == [(n, 1809) for n in range(3)]
    assert min(each["auc"] for each in report["blocks"]) > 0.9
    out = call(capsys, "probe", "sweep", corpus, "--blocks", "1", "--lora", *model)[1]
    assert ("1 adapted" in out, "Lowest RMSE: block 1 frozen" in out) == (True, True)


def test_training_can_start_from_a_frozen_probe_and_calibrate_on_other_replies(
    corpus, model, tmp_path, capsys
):
    call(capsys, "probe", "fit", "--corpus", corpus, "--block", 2, "-o", tmp_path / "frozen", *model)
    more = write_rows(
        tmp_path, SPLIT_ROWS + mixed_rows(5, seed=4, completion="ok", finish="eos"), "more.jsonl"
    )
    train = [
        "probe",
        "train",
        corpus,
        "-o",
        tmp_path / "adapted",
        "--start-from",
        tmp_path / "frozen",
        *model,
    ]
    assert call(capsys, *train, "--calibrate-on", more)[0] == 0
    card = load_probe(tmp_path / "adapted").card
    assert (card.kind, card.block, card.figures["alarm"]["false_alarms"]["of"]) == ("adapted", 2, 3 + 10)
    assert card.fitted_on["validations"][0]["rmse"] < 0.2
    assert str(tmp_path) not in (tmp_path / "adapted" / "adapter_config.json").read_text()
    assert "is not empty" in refusal(capsys, *train)


@pytest.mark.parametrize(
    ("command", "rows", "message"),
    [
        (["sweep", "--blocks", "2-1"], SPLIT_ROWS, "--blocks cannot hold '2-1'"),
        (["sweep", "--blocks", "0,3"], SPLIT_ROWS, "no block 3"),
        (["sweep"], mixed_rows(5, completion="short"), "rows.jsonl has no labelled token"),
        (["sweep"], mixed_rows(5)[5:], "rows.jsonl has no loops"),
        (["train", "-o", "out"], mixed_rows(5)[5:], "rows.jsonl has too few runaway"),
        (["train", "-o", "out", "--block", 3], SPLIT_ROWS, "no block 3"),
        (["train", "-o", "out"], [{"prompt": "a", "answer": "b"}], "--completion-field"),
        (["eval"], [{"prompt": "a", "completion": "b"}], "line 1: it has no `finish`"),
        (["eval", "--split", "test"], mixed_rows(1), "has no test split"),
    ],
)
def test_bad_input_is_refused_before_the_long_work(
    model, tmp_path, capsys, monkeypatch, command, rows, message
):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(capsys, "probe", *command, write_rows(tmp_path, rows), *model)
    assert not (tmp_path / "out").exists()
