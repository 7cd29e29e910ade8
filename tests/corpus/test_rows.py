import pytest

from degentui.corpus.rows import FieldMapping, describe_textless, read_rows
from degentui.errors import UserError
from tests.corpora import write_rows

REPLY = ("completion",)


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_bytes('\ufeff{"Prompt": "a\u2028é", "Mine": 1}\r\n\r\n  \r\n{"prompt": "b"}'.encode())
    assert [row.fields for row in read_rows(path)] == [{"prompt": "a\u2028é", "Mine": 1}, {"prompt": "b"}]


def test_values_as_other_tools_write_them_are_understood(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"prompt": "a", "finish": " EOS", "token_ids": [5.0, "6"]}')
    (row,) = read_rows(path)
    assert (row.record.finish, row.record.token_ids) == ("eos", [5, 6])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"prompt,completion", "malformed"),
        (b"[1]", "not an object"),
        (b'{"question": "a"}', "columns are: question.*--completion-field"),
        (b'{"prompt": 3}', "Expected `str"),
        (b'{"prompt": "\xe9"}', "UTF-8"),
        (b'{"prompt": "a", "version": 2}', "newer degentui"),
        (b'{"prompt": "a", "tokens": ["a"], "risks": []}', "differ in length"),
        (b'{"messages": [{"content": "a"}]}', "no `role`"),
        (b'{"prompt": "a", "labels": [0.5, 7]}', "labels"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, cause):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b'{"prompt": "a", "completion": "b"}\n\n' + line)
    with pytest.raises(UserError, match=f"rows.jsonl, line 3: .*{cause}"):
        read_rows(path, needs=("completion",))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"completion": "a"}, "no `prompt` or `messages`.*--prompt-field"),
        ({"messages": [{"role": "system", "content": "a"}]}, "must be the user's"),
    ],
)
def test_every_row_to_answer_needs_a_prompt(tmp_path, row, cause):
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        read_rows(write_rows(tmp_path, [{"prompt": "a"}, row]))


def test_a_column_that_no_row_has_is_named_with_those_there_are(tmp_path):
    path = write_rows(tmp_path, [{"prompt": "a", "answer": "b"}, {"prompt": "c", "rating": 1}])
    with pytest.raises(UserError, match=r"no `completion`.*: prompt, answer, rating\. .*--completion-field"):
        read_rows(path, REPLY)
    with pytest.raises(UserError, match=r"no `question`.*--prompt-field"):
        read_rows(path, REPLY, FieldMapping("question", "answer"))


def test_rows_with_no_text_pass_and_are_counted(tmp_path):
    given = [{"prompt": "a", "completion": "b"}, {"prompt": "a", "completion": None}, {"prompt": "a"}]
    rows = read_rows(write_rows(tmp_path, given), REPLY)
    assert [row.fields for row in rows] == given
    assert describe_textless(rows).startswith("2 rows have no reply text")
    assert describe_textless(rows[:1]) is None


def test_mapped_fields_reach_inside_and_replace_ours(tmp_path):
    row = {"In": {"q": "why"}, "out": [{"text": "so"}], "prompt": "old", "completion": "old", "labels": [0.5]}
    (mapped,) = read_rows(write_rows(tmp_path, [row]), REPLY, FieldMapping("in.q", "out.0.text"))
    assert mapped.fields == {"In": row["In"], "out": row["out"], "prompt": "why", "completion": "so"}


def test_our_names_pass_through_where_another_tool_means_something_else(tmp_path):
    row = {
        "completion": "b",
        "tokens": 512,
        "labels": ["billing"],
        "version": "v2",
        "logprobs": {"content": []},
    }
    (read,) = read_rows(write_rows(tmp_path, [row]), REPLY)
    assert (read.fields, read.record.tokens, read.record.labels) == (row, None, None)


def test_nan_is_null_and_half_an_emoji_is_replaced(tmp_path):
    row = {"completion": "😀\ud83d", "labels": [float("nan")]}
    (read,) = read_rows(write_rows(tmp_path, [row]), REPLY)
    assert read.fields == {"completion": "😀\ufffd", "labels": [None]}
