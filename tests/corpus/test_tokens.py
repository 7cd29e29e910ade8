import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import normalizers

from degentui.corpus.tokens import load_tokenizer, reply_ids, token_texts, with_tokens
from degentui.errors import UserError
from degentui.records.generation import Record
from tests.corpus.vocabulary import END, byte_tokenizer

TOKENIZER = byte_tokenizer()


def encode(text):
    return TOKENIZER.encode(text).ids


@pytest.mark.parametrize(
    ("ids", "completion", "texts"),
    [
        ([*encode("aé"), END], "aé", ["a", "", "é", ""]),
        (encode("aé")[:-1], "a", ["a", ""]),
        (encode("aé")[:-1], "a\ufffd", ["a", "\ufffd"]),
        ([END, *encode("a"), END], "<|end|>a", ["<|end|>", "a", ""]),
    ],
)
def test_ids_that_spell_the_reply_are_kept(ids, completion, texts):
    assert reply_ids(TOKENIZER, Record(completion=completion, token_ids=ids)) == ids
    assert token_texts(TOKENIZER, ids, completion) == texts


@pytest.mark.parametrize("ids", [None, [], encode("ba"), encode("a"), [*encode("ab"), 9999], [2**40]])
def test_other_ids_are_replaced(ids):
    assert reply_ids(TOKENIZER, Record(completion="ab", token_ids=ids)) == encode("ab")


def test_a_special_tokens_name_stays_text():
    assert len(reply_ids(TOKENIZER, Record(completion="<|end|>"))) == 7
    assert encode("<|end|>") == [END]


@given(st.text(st.sampled_from("aA é\u0301😀\n\ufffd")), st.booleans())
def test_token_texts_join_to_the_reply_even_if_the_tokenizer_normalises(text, normalises):
    tokenizer = byte_tokenizer()
    if normalises:
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    ids = reply_ids(tokenizer, Record(completion=text))
    texts = token_texts(tokenizer, ids, text)
    assert ("".join(texts), len(texts)) == (text, len(ids))


def test_new_ids_drop_what_was_counted_in_the_old():
    row = {"model": "m", "token_ids": [1], "risks": [0.5], "alarm_at": 0, "tokens": 512, "mine": [1]}
    assert with_tokens(row, [1]) == row
    assert with_tokens(row, [2, 3]) == {"model": "m", "token_ids": [2, 3], "tokens": 512, "mine": [1]}


def test_a_folder_needs_a_tokenizer_and_nothing_else(tmp_path):
    with pytest.raises(UserError, match=r"no tokenizer\.json"):
        load_tokenizer(str(tmp_path), None)
    TOKENIZER.save(str(tmp_path / "tokenizer.json"))
    assert load_tokenizer(str(tmp_path), None).encode("ab").ids == encode("ab")
