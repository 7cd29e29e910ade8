import pytest

from degentui.corpus.rows import read_rows
from degentui.errors import UserError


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
        (b"[1]", "Expected `object`"),
        (b'{"question": "a"}', "needs a `prompt` or `messages`"),
        (b'{"prompt": 3}', "Expected `str"),
        (b'{"prompt": "a"}', "no `completion`"),
        (b'{"prompt": "\xe9"}', "UTF-8"),
        (b'{"prompt": "a", "version": 2}', "newer degentui"),
        (b'{"prompt": "a", "tokens": ["a"], "risks": []}', "differ in length"),
        (b'{"messages": [{"role": "assistant", "content": "a"}]}', "must be the user's"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, cause):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b'{"prompt": "a", "completion": "b"}\n\n' + line)
    with pytest.raises(UserError, match=f"rows.jsonl, line 3: .*{cause}"):
        read_rows(path, needs=("completion",))
