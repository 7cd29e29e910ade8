import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.records.events import Loop
from degentui.repetition.loops import exact_cycle_period, find_loop
from degentui.repetition.outcome import Outcome, outcome

FRESH = list(range(1000, 1400))
bits = st.lists(st.integers(0, 1), max_size=8)


@given(bits, bits, st.integers(0, 6), st.integers(2, 4), st.integers(2, 12))
def test_exact_cycles_equal_a_plain_search(lead, unit, repeats, copies, min_tokens):
    ids = lead + unit * repeats

    def is_cycle(period):
        span = max(copies * period, min_tokens)
        return span <= len(ids) and all(ids[-at] == ids[-at - period] for at in range(1, span - period + 1))

    assert exact_cycle_period(ids, copies, min_tokens) == next(filter(is_cycle, range(1, len(ids) + 1)), None)


def test_a_loop_starts_at_its_second_copy():
    assert find_loop([*FRESH[:50], *[1, 2, 3] * 20, 1]) == Loop(start=53, period=3)


def test_a_numbered_list_of_one_item_is_a_loop():
    ids = FRESH[:20] + [token for number in range(100, 110) for token in (1, 2, 3, 4, 5, 6, number)]
    assert find_loop(ids) == Loop(start=27, period=7)


def test_fresh_text_has_no_loop():
    assert find_loop(FRESH) is None
    assert find_loop([]) is None


def test_outcomes():
    cycle = FRESH[:40] + [1, 2, 3, 4] * 100
    assert outcome(cycle, ended_by_itself=False, hit_cap=True) == Outcome("runaway", 44, exact_cycle=True)
    assert outcome(cycle, ended_by_itself=True, hit_cap=False).kind == "neither"
    assert outcome(cycle, ended_by_itself=False, hit_cap=False).kind == "neither"
    assert outcome(FRESH, ended_by_itself=True, hit_cap=False).kind == "healthy"
    assert outcome(FRESH, ended_by_itself=False, hit_cap=True).kind == "neither"


def test_the_onset_of_an_inexact_runaway_leads_the_rise_in_repetition():
    # 141 repeated bigrams of 255 reach 0.55. The first 7 is token 400, and the third makes the first repeat.
    assert outcome([*FRESH, *[7] * 300, 8], ended_by_itself=False, hit_cap=True) == Outcome(
        "runaway", 542 - 64
    )


@pytest.mark.parametrize("period", [1, 2, 37, 500, 1000])
def test_a_cycle_of_any_period_is_found_early_in_its_second_copy(period):
    ids = [*range(2000, 2050), *([*range(period)] * 100)[: period + 60]]
    assert find_loop(ids, [chr(0x4E00 + each) for each in ids]) == Loop(50 + period, period)


@pytest.mark.parametrize(
    "turns",
    [
        [f" Then comes number {number}." for number in range(7**3, 7**3 + 9000, 450)],
        [f" {number}," for number in range(95, 140)],
        [
            (str.upper, str.lower, str.title)[number * number % 7 % 3](" it goes on and on.")
            for number in range(12)
        ],
        [f" So we get that x = 1{' + y' * number}." for number in range(1, 12)],
    ],
    ids=["counting", "bare numbers", "drifting case", "growing term"],
)
def test_a_near_repeat_starts_within_its_first_three_turns(turns):
    lead = "Here is a fresh opening, which says nothing twice and must be kept:"
    texts = re.findall(r" ?[A-Za-z]+|.", lead + "".join(turns))
    loop = find_loop([texts.index(text) for text in texts], texts)
    assert len(lead) < len("".join(texts[: loop.start])) <= len(lead + "".join(turns[:2])) + 1
