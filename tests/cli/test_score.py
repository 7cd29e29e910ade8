import json

import pytest

from degentui.engine import scoring
from degentui.probe.folder import save_probe
from tests import tiny
from tests.cli.calling import call, read_lines
from tests.corpora import mixed_rows, write_rows


@pytest.fixture
def watcher(tiny_model, tiny_folder, tmp_path):
    save_probe(tiny.random_probe(tiny_model), tmp_path / "probe")
    return ["--model", tiny_folder, "--dtype", "float32", "--probe", tmp_path / "probe"]


@pytest.fixture
def score(watcher, tmp_path, capsys):
    def run(rows, *options):
        output = tmp_path / "out.jsonl"
        status, out, err = call(capsys, "score", write_rows(tmp_path, rows), "-o", output, *watcher, *options)
        return status, out, err, read_lines(output)

    return run


def test_scoring_a_reply_gives_what_ask_gave(score, watcher, capsys):
    asked = json.loads(call(capsys, "ask", "hello", "--json", "--max-tokens", 50, "--seed", 1, *watcher)[1])
    bare = {key: asked[key] for key in ("prompt", "completion", "token_ids")}
    *_, [scored] = score([bare], "--logprobs")
    for key in ("scores", "risks", "logprobs"):
        assert scored[key] == pytest.approx(asked[key], abs=1e-3)
    assert (scored["scored_by"], scored["tokens"]) == (asked["scored_by"], asked["tokens"])


def test_a_mixed_log_comes_back_whole_and_in_order(score):
    loop, varied = mixed_rows(1)
    tool_call = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    rows = [
        {**varied, "model": "elsewhere/giant", "token_ids": [1, 2], "logprobs": [-1, -2], "mine": 7},
        {"prompt": "a", "completion": "x" * 2000, "scores": [0.5], "risks": [0.5]},
        {"messages": [{"role": "user", "content": "weather?"}, tool_call]},
        {**loop, "completion": "So " + "\x1b[2J!" * 60},
    ]
    status, out, err, (foreign, too_long, textless, looping) = score(rows)
    assert status == 0
    assert (foreign["model"], foreign["mine"], "logprobs" in foreign) == ("elsewhere/giant", 7, False)
    assert ("".join(foreign["tokens"]), len(foreign["scores"])) == (varied["completion"], 300)
    assert ("exceed" in too_long["score_error"], "scores" in too_long) == (True, False)
    assert textless["tool_calls"] == [{"id": "1"}]
    assert (foreign["alarm_at"], looping["alarm_at"], looping["loop_start"]) == (None, 226, 8)
    assert all(said in err for said in ("elsewhere/giant", "line 2: not scored", "1 row has no reply text"))
    assert '"␛[2J!" × 60' in out
    assert "Loop rate: 50.0% (1 of 2 replies)" in out


def test_a_killed_job_scores_only_what_is_left_and_sums_up_everything(score, monkeypatch):
    score_reply, seen = scoring.score_reply, []

    def killed_once(watched, record, *rest):
        seen.append(record.prompt)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return score_reply(watched, record, *rest)

    monkeypatch.setattr(scoring, "score_reply", killed_once)
    rows = mixed_rows(2)
    prompts = [row["prompt"] for row in rows]
    assert len(score(rows)[3]) == 2
    _, out, _, records = score(rows)
    assert (seen[3:], [record["prompt"] for record in records]) == (prompts[2:], prompts)
    assert "2 of 4 replies" in out
