import os
import stat
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.errors import UserError
from degentui.records import events
from degentui.records.conversation import Conversation
from degentui.records.printable import printable
from degentui.records.session import SessionWriter, latest_session, read_session
from tests.chats import OPENED, turn, written

CHAT = [
    OPENED,
    *turn(0, "héllo\n\u2028", ["a", "🙂", "c"]),
    events.Rewound(0, 1),
    *written(1, ["x", "😀"], start=1),
    events.Finished(1, "halted"),
]


def save(chat):
    writer = SessionWriter()
    for event in chat:
        writer.write(event)
    writer.close()
    return writer.path


def test_a_session_comes_back_whole_with_its_discarded_branch():
    path = save(CHAT)
    assert (read_session(path).events, read_session(path).cut_short) == (CHAT, False)
    assert latest_session() == path
    conversation = Conversation(CHAT)
    assert [reply.text for reply in conversation.branches] == ["a🙂c", "ax😀"]
    assert (conversation.last.text, conversation.last.tokens_sampled) == ("ax😀", 5)


def test_each_event_is_on_disk_at_once():
    writer = SessionWriter()
    for event in CHAT[:4]:
        writer.write(event)
    assert read_session(writer.path).events == [*CHAT[:4], events.Finished(0, "halted")]


def test_a_chat_with_no_prompt_leaves_no_file(sessions):
    assert save([OPENED]) is None
    assert not sessions.exists()


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_the_owner_can_read_a_session():
    assert stat.S_IMODE(save(CHAT).stat().st_mode) == 0o600


def test_what_a_full_disk_refused_is_written_later(monkeypatch):
    writer, real_write = SessionWriter(), os.write

    def full(descriptor, data):
        raise OSError(28, "No space left on device")

    for at, event in enumerate(CHAT):
        with monkeypatch.context() as patch:
            patch.setattr(
                os, "write", full if at == 3 else lambda descriptor, data: real_write(descriptor, data[:9])
            )
            if at == 3:
                with pytest.raises(OSError, match="No space"):
                    writer.write(event)
            else:
                writer.write(event)
    assert read_session(writer.path).events == CHAT


def test_a_file_cut_in_mid_character_opens_with_all_before_the_cut():
    path = save(CHAT)
    data = path.read_bytes()
    path.write_bytes(data[: data.index("😀".encode()) + 2])
    saved = read_session(path)
    assert saved.cut_short
    assert Conversation(saved.events).last.text == "ax"


def test_a_mark_crlf_and_blank_lines_change_nothing():
    path = save(CHAT)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_session(path).events == CHAT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":1', b'"version":2', "newer degentui"),
        (b'"score":0.1', b'"score":NaN', "line 5.*`score` is NaN"),
        (b'"score":0.1', b'"score":7', "line 5.*score"),
        (b'"index":1', b'"index":5', "line 6.*does not follow"),
        (b'"branch":0', b'"branch":3', "line 4.*branch 3"),
    ],
)
def test_a_damaged_file_names_the_cause(old, new, message):
    path = save(CHAT)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(UserError, match=message):
        read_session(path)


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_printable_text_has_no_control_codes_and_keeps_its_length(text):
    shown = printable(text + "\x1b\x00\x9b\r\u202e")
    assert len(shown) == len(text) + 5
    assert all(c in "\n\t" or (unicodedata.category(c) != "Cc" and c != "\u202e") for c in shown)
