import pytest

from tests.cli.calling import call, read_lines, refusal
from tests.corpora import write_rows
from tests.corpus.vocabulary import END, byte_tokenizer


@pytest.fixture
def command(tmp_path):
    byte_tokenizer().save(str(tmp_path / "tokenizer.json"))

    def arguments(*rows):
        return (
            "corpus",
            "label",
            write_rows(tmp_path, rows),
            "-o",
            tmp_path / "out.jsonl",
            "--model",
            tmp_path,
        )

    return arguments


def test_every_row_comes_out_in_order_with_its_own_keys(command, tmp_path, capsys):
    rows = [
        {"completion": "ab" * 150, "mine": [1]},
        {"completion": "abc"},
        {"prompt": "a", "completion": None},
    ]
    status, out, err = call(capsys, *command(*rows))
    loop, short, textless = read_lines(tmp_path / "out.jsonl")
    assert (status, loop["mine"], loop["labels"], loop["degenerating"]) == (0, [1], [253 / 255] * 300, True)
    assert (short["labels"], short["degenerating"]) == ([None] * 3, False)
    assert textless == {"version": 1, **rows[2]}
    assert "Degenerating: 1." in out
    assert "1 row has no reply text" in err


def test_window_ngram_and_threshold(command, tmp_path, capsys):
    call(capsys, *command({"completion": "aabc"}), "--window", 2, "--ngram", 1, "--threshold", 0.5)
    (row,) = read_lines(tmp_path / "out.jsonl")
    assert (row["labels"], row["degenerating"]) == ([0.5, 0.25, 0, 0], True)


def test_scores_stay_only_with_the_ids_that_they_were_for(command, tmp_path, capsys):
    scored = {"model": "theirs", "completion": "a", "scores": [0.1, 0.2], "alarm_at": 1}
    ours = [*byte_tokenizer().encode("a").ids, END]
    _, _, err = call(capsys, *command({**scored, "token_ids": ours}, {**scored, "token_ids": [900, 901]}))
    kept, fresh = read_lines(tmp_path / "out.jsonl")
    assert (kept["token_ids"], kept["scores"], len(kept["labels"])) == (ours, [0.1, 0.2], 2)
    assert (fresh["token_ids"], fresh["model"], fresh.keys() & {"scores", "alarm_at"}) == (
        ours[:1],
        "theirs",
        set(),
    )
    assert "`token_ids` of 1 of the rows" in err


@pytest.mark.parametrize(
    "option", [("--ngram", 256), ("--window", 1), ("--threshold", 80), ("--threshold", "nan")]
)
def test_a_bad_option_is_named(command, capsys, option):
    assert option[0] in refusal(capsys, *command({"completion": "a"}), *option)


def test_output_is_replaced_only_on_request(command, tmp_path, capsys):
    (tmp_path / "out.jsonl").write_text("mine")
    assert "--force" in refusal(capsys, *command({"completion": "a"}))
    assert "line 2" in refusal(capsys, *command({"completion": "a"}, {"completion": 3}), "--force")
    assert (tmp_path / "out.jsonl").read_text() == "mine"
    assert call(capsys, *command({"completion": "a"}), "--force")[0] == 0
