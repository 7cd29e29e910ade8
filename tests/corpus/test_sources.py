import datetime
import gzip
import json

import pyarrow
import pytest
from pyarrow import parquet

from degentui.corpus.rows import FieldMapping, read_rows
from degentui.errors import UserError

REPLY = ("completion",)
ROWS = [{"prompt": "a, b", "completion": 'é\n"c"'}, {"prompt": "d", "completion": "e"}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
SHEET = 'prompt,completion\n"a, b","é\n""c"""\nd,e\n'
AUTHORS = {
    "prompt_id": 7,
    "source_dataset": "maths",
    "prompt": "why",
    "generated_text": "so so",
    "degenerating": True,
    "chunk_summary": [
        {"token_index": 0, "repetition": None, "degenerating": False},
        {"token_index": 1, "repetition": 0.9, "degenerating": True},
    ],
}


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl.gz", gzip.compress(LINES, mtime=0)),
        ("a.json", LINES),
        ("a.log", LINES.replace(b"\n", b"\r")),
        ("a.json", json.dumps(ROWS, indent=2).encode()),
        ("a.json", json.dumps({"data": ROWS}).encode()),
        ("a.jsonl", json.dumps(ROWS).encode()),
        ("a.csv", SHEET.encode()),
        ("a.csv", 'prompt, completion\n"a, b", "é\n""c"""\nd, e\n'.encode()),
        ("a.CSV", '\ufeffPrompt\r\n;;\r\n Prompt ;COMPLETION;\r\na, b;"é\n""c""";\r\n;;\r\nd;e;'.encode()),
        ("a.tsv", 'prompt\tcompletion\na, b\t"é\n""c"""\nd\te\n'.encode()),
    ],
    ids=range(10),
)
def test_each_format_reads_alike(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [row.fields for row in read_rows(tmp_path / name, REPLY)] == ROWS


def test_cells_hold_lists_flags_and_long_replies(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(f"Q;A;labels;degenerating;alarm_at\nwhy;{'x' * 200_000};[0.5, None];FALSE;\n")
    ((_, record, fields),) = read_rows(path, REPLY, FieldMapping("q", "a"))
    assert (record.prompt, len(record.completion), record.alarm_at) == ("why", 200_000, None)
    assert (fields["labels"], fields["degenerating"]) == ([0.5, None], False)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", (SHEET + "f,g,h\n").encode(), "line 5: it has 3 cells, and the header has 2"),
        ("a.csv", (SHEET + 'f,"g\n').encode(), "line 5: malformed CSV"),
        ("a.csv", SHEET.encode("latin-1"), "line 2: it is not UTF-8"),
        ("a.csv", SHEET.encode("utf-16"), "line 1: it is not UTF-8"),
        ("a.csv", b"q;a\n1;2\n", "line 2: .*columns are: q, a"),
        ("a.csv", b"prompt,completion\n", "is empty"),
        ("a.jsonl", b"\n", "is empty"),
        ("a.json", b'[\n\n{"prompt": "a"},\n{]', "line 4: malformed JSON"),
        ("a.jsonl.gz", gzip.compress(LINES, mtime=0)[:-9], "not a whole gzip file"),
        ("a.parquet", b"version 1", "as Parquet"),
        ("a.xlsx", b"PK", "Save it as CSV"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_explained(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read_rows(tmp_path / name, REPLY)


def test_a_mistyped_file_is_not_looked_for_on_the_hub():
    with pytest.raises(UserError, match="no such file"):
        read_rows("logs/today.jsonl")


def test_the_authors_columns_read_alike_from_parquet_and_json(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([AUTHORS] * 300))
    rows = read_rows(write_parquet(tmp_path / "a.parquet", [AUTHORS] * 300), REPLY)
    record = rows[-1].record
    assert (record.id, record.source, record.completion, record.labels) == (7, "maths", "so so", [None, 0.9])
    assert [row.fields for row in rows] == [row.fields for row in read_rows(tmp_path / "a.json", REPLY)]


def test_parquet_values_can_be_written_as_json(tmp_path):
    row = {"prompt": "a", "day": datetime.date(2025, 1, 2), "blob": b"hi", "cost": float("nan")}
    (read,) = read_rows(write_parquet(tmp_path / "a.parquet", [row]))
    assert read.fields == {"prompt": "a", "day": "2025-01-02", "blob": "aGk=", "cost": None}


@pytest.fixture
def clone(tmp_path):
    for split in ("test", "train", "validation"):
        write_parquet(
            tmp_path / "clone/data" / f"{split}-00000-of-00001.parquet", [{**AUTHORS, "prompt": split}]
        )
    (tmp_path / "clone/README.md").write_text("A data set.")
    return tmp_path / "clone"


def test_a_folder_gives_splits_by_file_name(clone):
    (clone / "dataset_info.json").write_text("{}")
    rows = read_rows(clone)
    assert [(row.record.split, row.fields["split"]) for row in rows] == [
        (row.record.prompt,) * 2 for row in rows
    ]
    assert len(rows) == 3


def test_a_lone_train_split_is_no_split(tmp_path):
    write_parquet(
        tmp_path / "all/train.parquet", [{"prompt": "a", "split": None}, {"prompt": "b", "split": "Val"}]
    )
    assert [row.record.split for row in read_rows(tmp_path / "all")] == [None, "validation"]


def test_a_hub_data_set_gives_all_its_splits_or_the_one_named(clone, tmp_path, monkeypatch):
    import datasets

    load, asked = datasets.load_dataset, []

    def load_clone(name, config, split):
        asked.append((name, config))
        return load(str(clone), config, split=split, cache_dir=str(tmp_path / "cache"))

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets, "load_dataset", load_clone)
    assert [row.fields for row in read_rows("owner/name")] == [row.fields for row in read_rows(clone)]
    (row,) = read_rows("owner/name/default:test")
    assert (row.place, row.record.split) == ("owner/name:test, row 1", "test")
    assert asked == [("owner/name", None), ("owner/name", "default")]
    with pytest.raises(UserError, match=r"Cannot load owner/name: .*nowhere.*validation"):
        read_rows("owner/name:nowhere")
