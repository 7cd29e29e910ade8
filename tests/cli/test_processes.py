"""The chat and `ask` as real processes, on real terminals and pipes."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from degentui.folders import bundled
from degentui.records.session import read_session
from tests import tiny

if sys.platform != "linux":
    pytest.skip("they need pseudo-terminals and XDG folders", allow_module_level=True)

import termios

from benchmarks.terminal import COMMAND, Terminal

QUIT, USUAL_SCREEN = "\x11", b"\x1b[?1049l"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tiny.save_model(tmp_path_factory.mktemp("roomy"), max_position_embeddings=65536)
    return "--model", folder, "--temperature", 0, "--on-loop", "watch"


def is_restored(terminal):
    return USUAL_SCREEN in terminal.output and bool(termios.tcgetattr(terminal.descriptor)[3] & termios.ECHO)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_reply_loses_nothing_that_showed(model, sessions, number):
    with Terminal("chat", *model, "--max-tokens", 60000) as chat:
        chat.wait_for("Try one")
        chat.type("hello\r")
        chat.wait_for(r"\d{3}/65536")
        chat.process.send_signal(number)
        assert chat.wait_for_exit() in (-number, 128 + number)
        assert number != signal.SIGTERM or is_restored(chat)
    [path] = sessions.iterdir()
    reply = read_session(path).conversation.last
    shown = int(re.findall(rb"(\d+)/65536", chat.output)[-1]) - reply.prompt_tokens
    assert (reply.finish, len(reply.tokens) >= shown > 50) == ("halted", True)
    with Terminal("chat", "--resume", "--on-loop", "watch", "--max-tokens", len(reply.tokens) + 5) as chat:
        chat.wait_for("carry on")
        chat.type("\x07")
        chat.wait_for("token limit")
    [resumed] = set(sessions.iterdir()) - {path}
    assert read_session(resumed).conversation.last.tokens[:-5] == reply.tokens


def test_two_at_once_on_stalled_links_write_whole_chats_and_no_save_writes_none(model, sessions):
    command = "chat", *model, "--max-tokens", 1500
    with Terminal(*command) as one, Terminal(*command) as two, Terminal(*command, "--no-save") as private:
        for chat in (one, two, private):
            chat.wait_for("Try one")
            chat.type("hello\r")
            chat.wait_for("tok/s")
            if chat is not private:
                os.write(chat.descriptor, b"\x1bOP\x1bOP" * 15)  # the help, so often that the link fills
        private.wait_for("1,500 tokens")
        for _ in range(1200):
            if sum(b'"finished"' in path.read_bytes() for path in sessions.iterdir()) == 2:
                break
            time.sleep(0.1)
        private.read(1)
        assert private.read(1) == 0  # an idle screen
        private.type(QUIT)
        assert (private.wait_for_exit(), is_restored(private), b"Saved" in private.output) == (0, True, False)
    first, second = (read_session(path).conversation.last for path in sessions.iterdir())
    assert (first.finish, len(first.tokens), first.tokens) == ("length", 1500, second.tokens)


@pytest.mark.parametrize(
    ("env", "hot", "never"),
    [
        ({"COLORTERM": "truecolor"}, rb"48;2;215;0;0", rb"48;5;"),
        ({}, rb"48;5;160", rb"48;2;"),
        ({"TERM": "xterm"}, rb"97;41m", rb"[34]8;[25];"),
        ({"NO_COLOR": "1"}, rb"\[1;7;39;49m", rb"[\[;](3[0-8]|4[0-8]|9[0-7]|10[0-7])(;\d+)*m"),
    ],
)
def test_the_heat_and_the_alarm_show_at_each_colour_depth(env, hot, never):
    with Terminal(
        "replay", bundled("examples") / "a-list-that-sticks.jsonl", size=(80, 24), env=env
    ) as replay:
        replay.wait_for("ALARM")
        replay.read(0.3)
        assert (bool(re.search(hot, replay.output)), re.findall(never, replay.output)) == (True, [])


def test_native_warnings_stay_off_the_screen(tmp_path):
    (tmp_path / "torch.py").write_text("import os; os.write(2, b'NATIVE'); raise ImportError('stand-in')")
    with Terminal("chat", env={"PYTHONPATH": str(tmp_path)}) as chat:
        assert chat.wait_for_exit() == 1
    assert (b"NATIVE" in chat.output, b"stand-in" in chat.output.partition(USUAL_SCREEN)[2]) == (False, True)


def test_ask_ends_quietly_when_its_reader_does(model):
    command = [*COMMAND, "ask", "hello", *map(str, model), "--max-tokens", "60000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ask:
        assert len(ask.stdout.read(10)) == 10
        ask.stdout.close()
        assert [line for line in ask.stderr.read().splitlines() if not line.startswith(b"No probe")] == []


def test_the_shell_completes_commands():
    words = {"_DEGENTUI_COMPLETE": "complete_bash", "COMP_WORDS": "degentui probe s", "COMP_CWORD": "2"}
    assert subprocess.check_output(COMMAND, env=os.environ | words).split() == [b"sweep"]
