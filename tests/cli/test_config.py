import json

import pytest

from degentui.folders import config_file
from tests.chats import records_file
from tests.cli.calling import call, read_lines, refusal


def configure(text):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(text, encoding="utf-8")


def test_defaults_yield_to_options_and_leave_a_corpus_alone(tiny_folder, tmp_path, capsys):
    configure(f"\ufeffModel = '{tiny_folder}'\r\ntemperature = 0.3\r\nmax_tokens = 3\r\ntop-p = 0.5\r\n")
    sampling = json.loads(call(capsys, "ask", "hi", "--json", "--top-p", 0.6)[1])["sampling"]
    assert [sampling[key] for key in ("temperature", "max_tokens", "top_p")] == [0.3, 3, 0.6]
    prompts = records_file(tmp_path, [{"prompt": "hi"}])
    call(capsys, "corpus", "generate", prompts, "-o", tmp_path / "out.jsonl", "--max-tokens", 2)
    [record] = read_lines(tmp_path / "out.jsonl")
    assert (record["model"], record["sampling"]["temperature"]) == (str(tiny_folder), 0.7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("temprature = 1", "temprature"),
        ("temperature = nan", "temperature"),
        ("version = 2\nnovel = 1", "newer degentui"),
        ("model = ", "config.toml"),
        ('[keys]\nresampel = "f5"', "but there is resample"),
        ('[keys]\nresample = "r"', "for typing"),
        ('[keys]\nresample = "ctrl+m"', "not a key"),
        ('[keys]\nplay = "banana"', "not a key"),
    ],
)
def test_a_mistake_in_it_is_named(capsys, text, message):
    configure(text)
    assert message in refusal(capsys, "replay")


def test_the_doctor_reports_and_fails_on_a_problem(capsys, sessions, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in ("COLORTERM", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    status, out, _ = call(capsys, "doctor")
    assert (status, [each in out for each in ("256 colours", "GB free of", str(sessions), "360M")]) == (
        0,
        [1] * 4,
    )
    configure("theme = 'plaid'")
    sessions.parent.mkdir(parents=True)
    sessions.write_text("a file in the folder's place")
    status, out, _ = call(capsys, "doctor")
    assert (status, "Unknown theme plaid" in out, "cannot be written to" in out) == (1, True, True)
