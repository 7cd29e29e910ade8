from itertools import takewhile

from hypothesis import given
from hypothesis import strategies as st

from degentui.repetition.echoes import echoes


@given(st.lists(st.integers(0, 2), max_size=30), st.integers(1, 4))
def test_exact_echoes_equal_a_plain_search(ids, shortest):
    expected = {}
    for at in range(1, len(ids)):
        if (length := sum(takewhile(bool, map(int.__eq__, ids[:at][::-1], ids[::-1])))) >= shortest:
            expected[ids[at]] = max(length, expected.get(ids[at], 0))
    assert echoes(ids, shortest) == expected


def test_a_lists_numbers_do_not_hide_its_copies():
    ids = [*b"1. Saar\n2. Saar\n3. "]
    assert (echoes(ids, 4), echoes(ids, 4, mismatch_cost=2)) == ({}, {ord("S"): 7})
