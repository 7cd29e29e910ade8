import json

import pytest
import torch

from degentui.cli import console
from degentui.corpus.rows import read_rows
from degentui.engine import batch, generating
from degentui.model.loading import load_model
from degentui.records.settings import ModelChoice, Sampling
from tests import tiny
from tests.cli.calling import call, read_lines, refusal
from tests.corpora import write_rows

PROMPTS = [{"id": n, "prompt": "say " + "la " * (n * 5 % 7), "kept": [n]} for n in range(7)]


@pytest.fixture
def command(tiny_folder, tmp_path):
    model = ["--model", tiny_folder, "--dtype", "float32", "--max-tokens", 20]
    return ["corpus", "generate", write_rows(tmp_path, PROMPTS), *model, "--batch-size", 3, "-o"]


@pytest.mark.parametrize(
    ("model_type", "changes"), [("llama", {}), ("gpt2", {}), ("gemma3_text", {"sliding_window": 8})]
)
def test_a_batched_reply_is_what_ask_writes_with_its_seed(tmp_path, capsys, model_type, changes):
    stops = list(range(0, 258, 20))  # so that replies end at different lengths
    folder = tiny.save_model(tmp_path / "model", model_type, eos_token_id=stops, **changes)
    shared = ["--model", folder, "--dtype", "float32", "--max-tokens", 25, "--system", "Be brief."]
    call(capsys, "corpus", "generate", write_rows(tmp_path, PROMPTS), "-o", tmp_path / "out.jsonl", *shared)
    records = read_lines(tmp_path / "out.jsonl")
    assert [(record["id"], record["kept"]) for record in records] == [(n, [n]) for n in range(7)]
    assert len({len(record["token_ids"]) for record in records}) > 2
    for record in records:
        _, out, _ = call(
            capsys, "ask", record["prompt"], "--json", "--seed", record["sampling"]["seed"], *shared
        )
        keys = ("token_ids", "completion", "finish", "messages", "sampling")
        assert [record[key] for key in keys] == [json.loads(out)[key] for key in keys]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_stragglers_of_several_batches_go_on_together_unchanged(tmp_path, monkeypatch, dtype):
    folder = tiny.save_model(tmp_path, eos_token_id=list(range(0, 258, 20)))
    model = load_model(ModelChoice(str(folder), device="cpu", dtype=dtype))
    join, joins = batch._Batch.join, []
    monkeypatch.setattr(batch._Batch, "join", lambda *both: joins.append(1) or join(*both))

    def replies(size):
        # With no nucleus, since rounding decides the order in it of two tokens that tie.
        samplings = (Sampling(top_p=1, max_tokens=40, seed=n) for n in range(43))
        drafts = [batch.Draft(n, [n + 1] * (1 + n % 9), each) for n, each in enumerate(samplings)]
        finished = [draft.number for step in batch.write_batches(model, drafts, size) for draft in step]
        assert sorted(finished) == list(range(43))
        return [draft.reply_ids for draft in drafts]

    if dtype == "bfloat16" and not model.packed:
        pytest.skip("stock bfloat16 rounds differently in each shape")
    assert (replies(8), len(joins) > 1) == (replies(1), True)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_a_killed_job_carries_on_with_no_row_lost_or_doubled(command, tmp_path, capsys, monkeypatch, name):
    call(capsys, *command, tmp_path / "whole.jsonl")
    write_batches, written = generating.write_batches, []

    def killed_once(model, drafts, size):
        written.append(len(drafts))
        if len(written) == 1:
            yield from write_batches(model, drafts[:size], size)
            raise KeyboardInterrupt
        yield from write_batches(model, drafts, size)

    monkeypatch.setattr(generating, "write_batches", killed_once)
    assert call(capsys, *command, tmp_path / name)[0] != 0
    [part] = tmp_path.glob("out.jsonl.gz.resume/*.jsonl" if name.endswith(".gz") else name)
    part.write_bytes(part.read_bytes()[:-9])
    assert "another --seed" in refusal(capsys, *command, tmp_path / name, "--seed", 5)
    assert "2 of 7 rows are done" in call(capsys, *command, tmp_path / name)[2]
    assert written == [7, 5]
    assert [row.fields for row in read_rows(tmp_path / name)] == read_lines(tmp_path / "whole.jsonl")
    assert not list(tmp_path.glob("*.resume"))
    assert "exists already" in refusal(capsys, *command, tmp_path / name)


def test_a_batch_too_large_for_memory_is_halved(command, tmp_path, capsys, monkeypatch):
    call(capsys, *command, tmp_path / "whole.jsonl")
    write_batches = generating.write_batches

    def cramped(model, drafts, size):
        for step, finished in enumerate(write_batches(model, drafts, size)):
            if step == 5 and size > 1:
                raise torch.OutOfMemoryError
            yield finished

    monkeypatch.setattr(generating, "write_batches", cramped)
    assert "batches of 1" in call(capsys, *command, tmp_path / "out.jsonl")[2]
    assert read_lines(tmp_path / "out.jsonl") == read_lines(tmp_path / "whole.jsonl")


def test_a_prompt_too_long_is_flagged_and_a_reply_ends_with_the_context(command, tmp_path, capsys):
    write_rows(tmp_path, [{"prompt": "a" * size} for size in (tiny.CONTEXT, tiny.CONTEXT - 30, 5)])
    assert "line 1: not answered" in call(capsys, *command, tmp_path / "out.jsonl")[2]
    assert [record["finish"] for record in read_lines(tmp_path / "out.jsonl")] == [
        "error",
        "context",
        "length",
    ]


def test_an_output_that_would_lose_data_or_mislead_is_refused(command, tmp_path, capsys):
    assert "is the input" in refusal(capsys, *command, tmp_path / "rows.jsonl", "--force")
    assert "JSON Lines" in refusal(capsys, *command, tmp_path / "out.csv")
    assert "is a folder" in refusal(capsys, *command, tmp_path)


def test_a_job_log_gets_progress_and_the_time_left(command, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(console, "LOG_SECONDS", 0)
    assert "Generating: 43%, about 0:" in call(capsys, *command, tmp_path / "out.jsonl")[2]
