"""The manual's reproduction runs as it is written. Folders stand in for the hub's names."""

import re
import shlex
from pathlib import Path

from degentui.probe.folder import load_probe
from degentui.repetition.label import token_labels
from tests import tiny
from tests.cli.calling import call, read_lines
from tests.corpora import mixed_rows, write_rows

PAGE = Path(__file__).parents[2] / "docs" / "apertus.md"


def published_row(row):
    labels = token_labels(list(row["completion"].encode()))
    return {
        "prompt": row["prompt"],
        "source_dataset": "maths",
        "generated_text": row["completion"],
        "chunk_summary": [{"token_index": at, "repetition": label} for at, label in enumerate(labels)],
    }


def test_every_command_on_the_page_runs(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shape = {"num_hidden_layers": 32, "hidden_size": 32, "head_dim": 8, "max_position_embeddings": 420}
    tiny.save_apertus(Path("swiss-ai/Apertus-8B-Instruct-2509"), **shape)
    published = Path("luca-sartori/degeneration-probe-instruct-token-level")
    published.mkdir(parents=True)
    write_rows(published, map(published_row, mixed_rows(5)), "train.jsonl")
    write_rows(tmp_path, [{"prompt": "Say something. " * 20}], "prompts.jsonl")
    printed = {}
    for line in re.findall("^degentui (.*)", PAGE.read_text(encoding="utf-8"), re.MULTILINE):
        words = shlex.split(line)
        status, printed[words[1]], err = call(capsys, *words)
        assert status == 0, err
        if words[1] == "generate":  # random weights neither loop nor stop
            write_rows(tmp_path, read_lines(Path("replies.jsonl")) + mixed_rows(4), "replies.jsonl")
    assert (printed["sweep"].count(" frozen "), printed["sweep"].count(" adapted ")) == (10, 10)
    assert "longest copied run" in printed["eval"]
    card = load_probe(Path("apertus-probe")).card
    assert (card.kind, card.block) == ("adapted", 26)
