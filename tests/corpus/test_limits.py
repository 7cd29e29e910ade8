import gzip
import io
import json

import pytest

from degentui import limits
from degentui.corpus import text_files
from tests.cli.calling import call, refusal


@pytest.mark.parametrize("depth", [limits.DEEPEST + 1, 900, 100_000])
def test_a_row_nested_too_deeply_is_refused(tmp_path, capsys, depth):
    def write(levels):
        (tmp_path / "rows.jsonl").write_text(
            f'{{"completion": "a", "x": {"[" * levels}{"]" * levels}}}\n' * 2
        )
        return tmp_path / "rows.jsonl"

    assert call(capsys, "scan", write(limits.DEEPEST - 1))[0] == 0
    assert "line 1: it is nested more than 100 deep" in refusal(capsys, "scan", write(depth - 1))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_line_or_a_document_too_long_is_refused_before_it_is_all_read(
    tmp_path, capsys, monkeypatch, indent
):
    monkeypatch.setattr(text_files, "LARGEST_JSON", 1000)
    packed = gzip.compress(
        json.dumps([{"completion": str(n)} for n in range(99_999)], indent=indent).encode()
    )
    (tmp_path / "rows.json.gz").write_bytes(packed[:-99])  # reading to the end would find it cut
    assert "1,000 characters" in refusal(capsys, "scan", tmp_path / "rows.json.gz")


def test_an_endless_prompt_is_refused_before_a_model_loads(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"y\n" * limits.LONGEST_TEXT)))
    assert "4,000,000" in refusal(capsys, "ask", "-", "--model", "/no/such/folder")
