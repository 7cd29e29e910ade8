from collections import Counter

import pytest

from degentui.corpus.rows import read_rows
from degentui.records.generation import SPLITS
from tests.cli.calling import call, read_lines, refusal
from tests.corpora import write_rows


def replies(count, label, **keys):
    return [
        {"prompt": f"{label} {n}", "source": "ab"[n % 2], "completion": "x", "labels": [label], **keys}
        for n in range(count)
    ]


@pytest.fixture
def balance(tmp_path, capsys):
    def run(rows, *options):
        arguments = write_rows(tmp_path, rows), "-o", tmp_path / "out", "--force", *options
        status, out, err = call(capsys, "corpus", "balance", *arguments)
        assert status == 0
        return [read_lines(tmp_path / "out" / f"{split}.jsonl") for split in SPLITS], out, err

    return run


def test_all_loops_stay_and_each_split_has_its_share_of_each_class_and_source(balance, tmp_path):
    splits, out, err = balance(replies(100, 0.8) + replies(900, 0.79) + replies(50, None))
    classes = [Counter(row["degenerating"] for row in rows) for rows in splits]
    assert [(count[True], count[False]) for count in classes] == [(80, 128), (10, 16), (10, 16)]
    assert [sum(row["degenerating"] and row["source"] == "a" for row in rows) for rows in splits] == [
        40,
        5,
        5,
    ]
    assert "after 260 100 (38.5%) 160 (61.5%) 1:1.6" in " ".join(out.split())
    assert "50 of 1,050" in err
    assert Counter(row.record.split for row in read_rows(tmp_path / "out")) == {
        "train": 208,
        "validation": 26,
        "test": 26,
    }


def test_the_seed_and_the_ratio_decide(balance):
    rows = replies(20, 0.9) + replies(90, 0.1)
    assert balance(rows)[0] == balance(rows, "--seed", 42)[0] != balance(rows, "--seed", 1)[0]
    assert sum(map(len, balance(rows, "--ratio", 3)[0])) == 80
    assert "too few clean replies" in balance(rows, "--ratio", "inf")[2]


def test_the_samples_and_turns_of_a_chat_share_a_split(balance):
    rows = []
    for n in range(40):
        turns = [("system", "Hi"), ("user", f"q{n}"), ("assistant", "x"), ("user", "Go on.")]
        messages = [{"role": role, "content": text} for role, text in turns]
        rows += replies(1, 0.9, prompt=f"q{n}", chat=n) + replies(1, 0.1, prompt=f"Q{n} ", chat=n)
        rows += replies(n % 2, 0.1, messages=messages, chat=n)
    chats = [{row["chat"] for row in members} for members in balance(rows)[0]]
    assert list(map(len, chats)) == [32, 4, 4]


def test_a_small_corpus_has_a_loop_in_each_split_or_is_told(balance):
    splits, _, _ = balance(replies(3, 0.9) + replies(9, 0.1))
    assert [{row["degenerating"] for row in rows} for rows in splits] == [{True, False}] * 3
    assert "validation and test got none" in balance(replies(1, 0.9) + replies(9, 0.1))[2]


def test_the_authors_labels_serve_as_they_are(balance):
    row = {"prompt": "a", "generated_text": "x", "degenerating": True, "chunk_summary": [{"repetition": 0.9}]}
    ((kept,), _, _), _, _ = balance([row])
    assert (kept["completion"], kept["labels"], kept["split"]) == ("x", [0.9], "train")


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (replies(5, 0.1), (), "rows.jsonl has no loops"),
        (replies(5, None), (), "rows.jsonl has no labelled token"),
        (replies(5, None, labels=None), (), "degentui corpus label"),
        (replies(5, 0.9), ("--ratio", 0), "--ratio"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, capsys, rows, options, cause):
    output = tmp_path / "out"
    assert cause in refusal(capsys, "corpus", "balance", write_rows(tmp_path, rows), "-o", output, *options)
    assert not output.exists()


def test_a_full_folder_is_kept(tmp_path, capsys):
    assert "--force" in refusal(
        capsys, "corpus", "balance", write_rows(tmp_path, replies(5, 0.9)), "-o", tmp_path
    )
