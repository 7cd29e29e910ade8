import http.server
import io
import json
import os
import random
import socket
import subprocess
import sys
import threading

import pytest

from degentui.cli.main import run
from degentui.corpus.replies import read_entries
from degentui.probe.folder import save_probe
from tests import tiny
from tests.corpora import looping_row, varied_row, write_rows


@pytest.fixture
def ask(tiny_folder, tiny_model, tmp_path, capsys):
    probe = tiny.alarming_probe(tiny_model)
    save_probe(probe, tmp_path / "probe")
    usual = ["--model", tiny_folder, "--probe", tmp_path / "probe", "--max-tokens", "200", "--seed", "1"]

    def call(*arguments):
        capsys.readouterr()
        return run(["ask", *map(str, [*usual, *arguments])]), *capsys.readouterr()

    return call


def test_a_record_holds_the_reply_and_replays(ask, tmp_path):
    status, out, err = ask("hello", "--json", "--system", "Be brief.")
    record = json.loads(out)
    assert (status, record["version"], record["finish"], record["alarm_at"]) == (0, 1, "length", 7)
    assert [message["content"] for message in record["messages"]] == ["Be brief.", "hello"]
    assert "".join(record["tokens"]) == record["completion"]
    assert {len(record[key]) for key in ("token_ids", "tokens", "logprobs", "scores", "risks")} == {200}
    assert record["alarm_at"] == [risk >= record["scored_by"]["threshold"] for risk in record["risks"]].index(
        True
    )
    assert "loop detected by the probe at token 7" in err
    (tmp_path / "out.jsonl").write_text(out)
    replayed = read_entries(tmp_path / "out.jsonl")[0].open().conversation.last
    assert (replayed.text, replayed.scores, replayed.alarms[0].index) == (
        record["completion"],
        record["scores"],
        7,
    )


def test_stdout_is_the_reply_alone_with_escape_codes_made_visible(ask, tiny_model, monkeypatch):
    script = iter([*tiny_model.tokenizer.encode("\x1b[31m[b]é[/b]\n"), tiny.END])
    monkeypatch.setattr("degentui.engine.writer.choose_token", lambda *_: next(script))
    assert ask("hello")[:2] == (0, "␛[31m[b]é[/b]\n\n")


def test_a_dash_reads_stdin(ask, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("héllo\n".encode())))
    record = json.loads(ask("-", "--json", "--on-loop", "stop")[1])
    assert (record["prompt"], record["finish"], len(record["tokens"])) == ("héllo", "loop", 8)


def test_rows_keep_their_own_keys_and_an_overlong_one_does_not_stop_the_rest(ask, tmp_path):
    rows = [{"id": 1, "prompt": "a" * 2000}, {"id": 2, "prompt": "b", "mine": [1], "labels": [0.5]}]
    status, out, err = ask("--prompts", write_rows(tmp_path, rows), "--json")
    too_long, answered = map(json.loads, out.splitlines())
    assert (status, too_long["prompt"], too_long["finish"]) == (1, "a" * 2000, "error")
    assert "line 1: The prompt is too long" in err
    assert (answered["id"], answered["mine"], "labels" in answered) == (2, [1], False)
    assert answered["token_ids"] == json.loads(ask("b", "--json")[1])["token_ids"]


def test_a_row_can_hold_a_whole_chat(ask, tmp_path):
    chat = [{"role": role, "content": "text", "mine": 1} for role in ("user", "assistant", "user")]
    rows = write_rows(tmp_path, [{"messages": chat}, {"messages": chat[-1:]}])
    whole, last_turn = map(json.loads, ask("--prompts", rows, "--json", "--system", "Hi.")[1].splitlines())
    assert whole["messages"] == [{"role": "system", "content": "Hi."}, *chat]
    assert whole["token_ids"] != last_turn["token_ids"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hi", "--temperature", "-1"], "--temperature"),
        (["hi", "--temperature", "nan"], "--temperature"),
        (["hi", "--top-p", "1.5"], "--top-p"),
        (["hi", "--max-tokens", "0"], "--max-tokens"),
        (["hi", "--dtype", "float16"], "--dtype"),
        (["hi", "--device", "abacus"], "Device abacus"),
        (["hi", "--probe", "nowhere"], "No probe in nowhere"),
        (["hi", "--model", "./no/such/folder"], "Unknown model"),
        (["a" * 2000], "too long"),
        (["  "], "empty"),
        (["\udcff"], "UTF-8"),
        ([], "Give one of"),
        (["--prompts", "\x1b[2Jnothing"], "Cannot read ␛[2Jnothing"),
    ],
)
def test_a_mistake_gets_one_line(ask, arguments, cause):
    status, out, err = ask(*arguments)
    assert (status > 0, out, len(err.splitlines())) == (True, "", 1)
    assert cause in err


def test_a_probe_for_another_model_of_the_same_shape_is_refused(ask, tmp_path, tiny_folder):
    status, _, err = ask("hi", "--model", tiny.save_model(tmp_path / "other", seed=1))
    assert (status, len(err.splitlines())) == (1, 1)
    assert f"made for {tiny_folder}" in err


def test_a_model_with_no_probe_answers_and_shows_no_scores(tiny_folder, capsys):
    assert run(["ask", "hi", "--model", str(tiny_folder), "--json", "--max-tokens", "5"]) == 0
    out, err = capsys.readouterr()
    assert "scores" not in json.loads(out)
    assert "No probe" in err


def test_a_fitted_probe_works_and_is_not_overwritten_unasked(ask, tiny_folder, tmp_path, capsys):
    rng = random.Random(0)
    corpus = write_rows(tmp_path, [make(rng) for make in (looping_row, varied_row) for _ in range(3)])
    fit = ["probe", "fit", "--corpus", str(corpus), "--model", str(tiny_folder), "-o", str(tmp_path / "mine")]
    assert run([*fit, "--block", "2"]) == 0
    recall = json.loads((tmp_path / "mine" / "probe.json").read_bytes())["figures"]["alarm"]["recall"]
    assert recall["of"] == 3
    assert f"{recall['count']}/3" in capsys.readouterr().out
    assert run(fit) == 1
    assert "not empty" in capsys.readouterr().err
    assert json.loads(ask("hi", "--json", "--probe", tmp_path / "mine")[1])["scored_by"]["block"] == 2


def test_chat_in_a_pipe_points_to_ask(capsys):
    assert run(["chat"]) == 1
    assert "degentui ask" in capsys.readouterr().err


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=120
    )


class NotFound(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def ask_hub_at(port, home):
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "HF_HUB_OFFLINE": "0"}
    result = python("-m", "degentui", "ask", "hi", "--model", "owner/name", **hub)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    return result.stderr


def test_an_unknown_model_gets_one_line(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), NotFound) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "Unknown model owner/name" in ask_hub_at(server.server_port, tmp_path)
        server.shutdown()


def test_no_network_gets_one_line(tmp_path):
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        assert "`degentui download --model owner/name`" in ask_hub_at(
            never_listening.getsockname()[1], tmp_path
        )


def test_help_and_both_screens_import_no_torch():
    result = python(
        "-c",
        "import sys, degentui.tui.keymap, degentui.export.geometry, degentui.cli.main as cli\n"
        "cli.run(['chat', '--help']), cli.run(['replay'])\n"
        "sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))",
    )
    assert result.returncode == 0
    assert "--temperature" in result.stdout
