import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.repetition import peers
from degentui.repetition.alarm import AlarmRule, first_alarm
from degentui.repetition.evidence import Evidence, reply_clues
from degentui.repetition.label import trailing_bigrams
from degentui.repetition.requests import requested_copies

few_tokens = st.lists(st.integers(0, 2), min_size=1, max_size=60)


def clues_of(prompt, reply, signal=0.0):
    texts = re.findall(r" ?\w+|\W", reply)
    ids = [texts.index(text) for text in texts]
    return reply_clues(prompt, ids, texts, [(0.5, signal)] * len(ids))


def text_alarm(prompt, reply):
    return first_alarm(AlarmRule().risks(clues_of(prompt, reply)), 1.0)


def test_exact_repeats_alarm_though_the_judge_is_calm():
    clues, rule = clues_of("Hello", " a b" * 120), AlarmRule(0.9, lambda features: np.zeros(len(features)))
    assert (rule.risks(clues).index(1.0), AlarmRule().risks(clues).index(1.0)) == (223, 95)
    assert (rule.cause(clues), rule.cause(clues_of("Hello", " a b" * 9))) == ("text", "probe")


def test_a_counting_loop_alarms_once_it_fills_a_window():
    line = " ".join("abcdefghijklmnopqrs")
    assert 220 < text_alarm("Hello", "".join(f" {line} {number}" for number in range(20))) < 280


def test_a_requested_repeat_is_quiet_until_it_overruns():
    prompt, line = "Write 'I feed the cat.' forty times.", "I feed the cat.\n"
    assert text_alarm(prompt, line * 40 + "There they are, all of them.") is None
    assert text_alarm(prompt, line * 80) == 50 * 6
    assert text_alarm(prompt, "I walk my dog.\n" * 40) == 95


def test_an_echo_of_the_prompt_is_quiet_until_it_overruns():
    value = "id:" + " 0," * 150
    assert text_alarm(f"Return this: {value}", value + " Done.") is None
    assert 300 <= text_alarm(f"Return this: {value}", value + " 0," * 50) < 310


@pytest.mark.parametrize(
    ("prompt", "copies"),
    [
        ("say it 15 times", 15),
        ("an array of 24 zeros", 24),
        ("Twenty-five times, please", 25),
        ("two hundred copies", 200),
        ("Schreibe es 30-mal", 30),
        ("写12遍", 12),
        ("a list of 50 nulls", 50),
        ("Écris quinze fois « non »", 32),
        ("What is 50 times 7?", 0),
        ("a box with 40 times as many", 0),
        (r"$30 \times 4$", 0),
    ],
)
def test_requested_copies(prompt, copies):
    assert requested_copies(prompt) == copies


@given(few_tokens, st.integers(0, 60))
def test_clues_never_look_ahead_nor_depend_on_how_tokens_arrive(ids, cut):
    tokens = [(token, "abc"[token], 0.5, token / 2) for token in ids]
    whole, evidence = Evidence("ab").add(tokens), Evidence("ab")
    parts = [evidence.add(tokens[:cut]).features, evidence.add(tokens[cut:]).features]
    assert np.array_equal(np.concatenate(parts), whole.features)


def test_one_loop_rings_once():
    rule = AlarmRule(0.8)
    assert rule.rings([0.1, 0.9], last_alarm=None)
    assert not rule.rings([0.1, 0.9, 0.7, 0.9], last_alarm=1)
    assert rule.rings([0.1, 0.9, 0.2, 0.9], last_alarm=1)


@given(few_tokens)
def test_the_copied_run_is_the_longest_ending_that_came_before(ids):
    text = "".join(map(str, ids))
    assert peers.copied_run(ids)[-1] == max(n for n in range(len(text)) if text[len(text) - n :] in text[:-1])


@given(few_tokens, st.integers(1, 5))
def test_vllms_rule_against_a_plain_reference(unit, copies):
    ids = [7, *unit * copies]
    ends = [
        end
        for end in range(len(ids) + 1)
        for period in range(4, end // 4 + 1)
        if ids[end - 4 * period : end] == ids[end - period : end] * 4
    ]
    assert peers.vllm_alarm(ids) == (ends[0] - 1 if ends else None)


def test_trailing_measures_count_the_unfilled_window_as_calm():
    assert peers.trailing_mean([1, 0, 1], 4).tolist() == [0.25, 0.25, 0.5]
    values = trailing_bigrams([1] * 300)
    assert (len(values), values[1], values[52]) == (300, 0, 0.2)
    assert values[-1] == pytest.approx(254 / 255)


def test_a_reply_that_rambles_alarms_past_a_calm_judge_only_if_head_and_text_agree():
    rule, rng = AlarmRule(0.7, lambda features: np.zeros(len(features))), np.random.default_rng(0)
    circling, varied = (
        "".join(" " + "".join(rng.choice(list("abcdef"), letters)) for _ in range(400)) for letters in (1, 5)
    )
    cases = [(circling, 0.9), (circling, 0.3), (varied, 0.9)]
    alarms = [first_alarm(rule.risks(clues_of("Hello", *case)), rule.threshold) for case in cases]
    assert [alarm is not None for alarm in alarms] == [True, False, False]
