import pytest

from degentui.corpus.rows import read_rows
from degentui.records.events import Message
from tests.corpora import write_rows

ASKED = [{"role": "user", "content": "why"}]
CHOICE = {"index": 0, "message": {"role": "assistant", "content": "so"}, "finish_reason": "length"}
RESPONSE = {"id": "r1", "model": "m", "choices": [CHOICE]}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "f"}}]}


def read(folder, *logged):
    """Also checks that what would be written out reads back as it is, and keeps the log's own keys."""
    rows = read_rows(write_rows(folder, logged), ("completion",))
    again = read_rows(write_rows(folder, [row.fields for row in rows]), ("completion",))
    assert [row[1:] for row in again] == [row[1:] for row in rows]
    assert logged[0].keys() - {"prompt"} <= rows[0].fields.keys()
    return rows


@pytest.mark.parametrize(
    "logged",
    [
        {"messages": [*ASKED, CHOICE["message"]], "finish_reason": "length"},
        {"request": {"messages": ASKED}, "response": RESPONSE},
        {"request": {"prompt": "why"}, "response": {"choices": [{"text": "so", "finish_reason": "length"}]}},
        {"request": '{"prompt": "why"}', "response": str(RESPONSE)},
        {"messages": ASKED, **RESPONSE},
        {"messages": ASKED, "completion": RESPONSE},
        {"custom_id": "c", "body": {"messages": ASKED}, "response": {"status_code": 200, "body": RESPONSE}},
        {"prompt": "why", "outputs": [{"text": "so", "token_ids": [5], "finish_reason": "length"}]},
        {"prompt": ASKED, "completion": [CHOICE["message"]], "finish": "max_tokens"},
    ],
)
def test_each_layout_gives_the_same_record(tmp_path, logged):
    ((_, record, _),) = read(tmp_path, logged)
    assert (record.chat, record.completion, record.finish) == ([Message("user", "why")], "so", "length")


def test_each_choice_is_a_row(tmp_path):
    other = {"index": 1, "message": {"content": "thus"}, "finish_reason": "stop"}
    rows = read(tmp_path, {"request": {"messages": ASKED}, "response": {"choices": [CHOICE, other]}})
    assert [(row.record.completion, row.record.finish) for row in rows] == [("so", "length"), ("thus", "eos")]
    assert rows[1].place.endswith("line 1, choice 1")


def test_batch_output_has_no_prompt_and_may_have_failed(tmp_path):
    done, failed = read(
        tmp_path,
        {"custom_id": "a", "response": {"body": RESPONSE}, "error": None},
        {"custom_id": "b", "response": None, "error": {"code": "expired"}},
    )
    assert (done.record.id, done.record.model, done.record.has_prompt, done.has_text) == (
        "a",
        "m",
        False,
        True,
    )
    assert (failed.has_text, failed.record.finish) == (False, "error")


def test_tool_use_and_content_parts(tmp_path):
    parts = [{"type": "text", "text": "see "}, {"type": "image_url"}, {"type": "text", "text": "this"}]
    chat = [{"role": "user", "content": parts}, CALL, {"role": "tool", "content": "7"}]
    call, answer = read(tmp_path, {"messages": chat[:2]}, {"messages": [*chat, CHOICE["message"]]})
    assert (call.has_text, call.fields["tool_calls"]) == (False, CALL["tool_calls"])
    assert [message.content for message in answer.record.chat] == ["see this", "", "7"]
    assert answer.fields["messages"] == chat


def test_reasoning_is_part_of_the_reply(tmp_path):
    (row,) = read(tmp_path, {"choices": [{"message": {"reasoning_content": "hmm", "content": "so"}}]})
    assert row.record.completion == "hmm\n\nso"


def test_a_multiple_choice_question_is_no_log(tmp_path):
    question = {"prompt": "which", "choices": ["a", "b"]}
    assert [row.fields for row in read_rows(write_rows(tmp_path, [question]))] == [question]
