import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.repetition.pieces import cycles, to_pieces
from degentui.repetition.text_rules import find_text_loop

RNG = random.Random(0)
WORDS = ["".join(RNG.choices("abcdefghij", k=5)) for _ in range(2000)]
LEAD = "Let me think this through.\n"
LINE = "The kettle must be boiled again. "


def prose(words):
    return "".join(f"{word}{RNG.choice(['', '', '', ',', '.'])} " for word in RNG.choices(WORDS, k=words))


def lines(template, count):
    return "".join(
        template.format(n=n, after=n + 1, square=n * n, word=WORDS[n]) for n in range(1, count + 1)
    )


def find(text, prompt="Tell me.", finish=None):
    return find_text_loop(to_pieces(text), prompt, finish)


LOOPS = {
    "sentence": ("exact", LINE * 30 + "The ket"),
    "one letter": ("exact", "a" * 300),
    "one digit": ("exact", "0." + "3" * 300),
    "blank lines": ("exact", "\n" * 400),
    "emoji": ("exact", "🎉✨" * 60),
    "Chinese": ("exact", "我们需要再检查一次。" * 20),
    "drifting case": ("exact", "".join(RNG.choice([str.upper, str.title, str])(LINE) for _ in range(30))),
    "long period": ("exact", prose(300) * 3),
    "left behind": ("exact", LINE * 30 + prose(200)),
    "count": ("counting", lines("Attempt {n} failed, so we make attempt {after}.\n", 40)),
    "bare count": ("counting", lines("{n}, ", 200)),
    "shuffled": ("near", "".join(RNG.choices([prose(12) for _ in range(5)], k=50))),
    "emoji in any order": ("near", "".join(RNG.choices("🎉✨🎈", k=120))),
    "growing": ("near", "".join(f"It is {'very ' * n}far. " for n in range(25))),
}
LEGITIMATE = {
    "prose": prose(3000),
    "table": lines("| {n} | {square} | yes |\n", 300),
    "sums": lines("{n} squared is {square}.\n", 100),
    "JSON": json.dumps([{"id": n, "active": True, "tags": []} for n in range(100)], indent=2),
    "code": lines("def get_{word}(self):\n    return self._{word}\n\n", 60),
    "tests": lines("    assert check({n})\n", 60),
    "matrix": "[" + "[0, 0, 0, 0, 0, 0, 0, 0],\n" * 12 + "]\nThat is the matrix.",
    "chorus": "".join(verse + LINE * 3 for verse in (prose(40), prose(40), prose(40))),
    "restated": (prose(200) + "Done.") * 2,
    "contents page": lines("{word} " + "." * 50 + " {square}\n", 7),
    "digits of a number": "".join(RNG.choices("0123456789", k=200)),
}


@pytest.mark.parametrize("finish", [None, "length"])
@pytest.mark.parametrize("name", LOOPS)
def test_loops_are_found(name, finish):
    kind, text = LOOPS[name]
    assert find(LEAD + text, finish=finish).kind == kind


@pytest.mark.parametrize("finish", [None, "eos"])
@pytest.mark.parametrize("name", LEGITIMATE)
def test_legitimate_repetition_is_left_alone(name, finish):
    assert find(LEAD + LEGITIMATE[name], finish=finish) is None


def test_the_token_limit_tells_against_sums_but_not_against_a_table():
    assert find(LEGITIMATE["sums"], finish="length").kind == "counting"
    assert find(LEGITIMATE["table"], finish="length") is None


def test_prose_that_breaks_off_counts_as_cut():
    paragraph = prose(100) + "Done. "
    assert find(paragraph * 2 + paragraph[:33]).copies == 2
    assert find(paragraph * 2 + paragraph[:33], finish="eos") is None


@pytest.mark.parametrize(
    ("prompt", "asked", "too_much"),
    [
        (f"Write this thirty times: {LINE}", LINE * 30, LINE * 90),
        ("Count to 200.", lines("{n}, ", 200), lines("{n}, ", 500)),
        (f"Copy this: {LINE * 20}", LINE * 20, LINE * 60),
    ],
    ids=["copies", "count", "echo"],
)
def test_what_was_asked_for_is_no_loop_until_it_runs_over(prompt, asked, too_much):
    assert find(asked, prompt) is None
    assert find(too_much, prompt)


def test_a_loop_starts_at_its_second_copy():
    pieces = to_pieces("So:" + " stir it." * 40 + " Done, at long last.")
    loop = find_text_loop(pieces, "", None)
    assert (pieces.text(0, loop.start), loop.unit, loop.copies) == ("So: stir it.", " stir it.", 40)
    assert pieces.text(loop.end, 999) == " Done, at long last."


@given(st.text())
def test_pieces_join_to_the_text(text):
    assert "".join(to_pieces(text).texts) == text


@given(st.text("ab", max_size=30), st.text("abc", min_size=1, max_size=8), st.text("ab", max_size=50))
def test_a_cycle_is_exact_and_whole(before, unit, after):
    codes = before + unit * 90 + after
    found = list(cycles(codes))
    assert max(cycle.span for cycle in found) >= 90 * len(unit)
    for start, end, period in found:
        assert codes[start : end - period] == codes[start + period : end]
        assert start == 0 or codes[start - 1] != codes[start - 1 + period]
        assert end == len(codes) or codes[end] != codes[end - period]
