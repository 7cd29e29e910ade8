import dataclasses
import json

import pytest
import torch

from degentui.engine import recovery
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.records.commands import Ask, CarryOn, Diverge, Edit, Halt, Resample, Rewind, Tune
from degentui.records.describe import describe_finish
from degentui.records.reply import Reply
from degentui.records.settings import Sampling, SamplingChoice
from degentui.repetition.evidence import Evidence
from tests import tiny
from tests.cli.calling import call

GREEDY = SamplingChoice(temperature=0, max_tokens=300, seed=0)
LEAD, UNIT = "Go: ", "abcde"


@pytest.fixture
def looping(tiny_model):
    """Each character follows from the last: the lead, then the unit for ever. Its second choice is to end."""
    ids = tiny_model.tokenizer.encode(f"\n{LEAD}{UNIT}{UNIT[0]}")
    table = torch.zeros(258, 258)
    table[:, tiny.END], table[ids[:-1], ids[1:]] = 20, 30
    fed = []
    network = tiny_model.network
    with (
        network.get_input_embeddings().register_forward_pre_hook(lambda _, given: fed.append(given[0])),
        network.lm_head.register_forward_hook(lambda _, __, logits: table[fed[-1][:, -logits.shape[1] :]]),
    ):
        yield Watched(tiny_model)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("1. Aare\n2. Saar\n3. Saar\n4. Saar\n5. Saar\n", "1. Aare\n2. Saar\n3. "),
        ("so 2, 2, 2, 2, 2, 2", "so 2,"),
        ("the same words here, then others, and the same words", None),
    ],
)
def test_a_loop_is_left_at_its_first_word_even_before_any_alarm(text, kept):
    rewind = recovery.way_out(Reply(0, "hi", 1, Sampling(), token_ids=[*map(ord, text)], tokens=[*text]))
    assert (rewind and text[: rewind.keep]) == kept


def test_fix_and_the_resample_key_cut_the_loop_out_alike_and_keep_the_attempt(looping):
    by_itself, by_key = (Engine(looping, GREEDY, on_loop=each) for each in ("fix", "pause"))
    fixed = by_itself.run(Ask("hi"))
    assert by_key.run(Ask("hi")).paused
    assert (fixed.text, fixed.finish) == (LEAD + UNIT, "eos")
    assert by_key.run(Resample()).token_ids == fixed.token_ids
    first = by_itself.conversation.branches[0]
    assert (first.text.count(UNIT), fixed.tokens_sampled) == (19, len(first.tokens) + 1)
    assert (describe_finish(fixed), by_itself.conversation.sampling.temperature) == (
        "finished, after 1 rewind",
        0,
    )


def test_the_penalty_lasts_and_grows_with_the_copy():
    rewind = recovery.way_out(Reply(0, "hi", 1, Sampling(), token_ids=[*b"xyz" * 9], tokens=[*"xyz" * 9]))
    texts = (
        "xyz",
        "xyz-A long phrase! A l",
        "xyz-A long phrase! A lo",
        "xyz-A long phrase! A lon",
    )
    found = [
        recovery.penalties(Reply(1, "hi", 1, Sampling(), token_ids=[*each.encode()], rewinds=[rewind]))
        for each in texts
    ]
    assert found[:2] == [{ord("x"): float("inf")}, {}]
    assert found[2:] == [{ord("n"): 0.8}, {ord("g"): pytest.approx(1.4)}]


def test_a_loop_that_always_comes_back_is_given_up_and_says_so(tiny_model):
    endless = dataclasses.replace(tiny_model, stop_ids=frozenset())
    engine = Engine(Watched(endless, tiny.alarming_probe(endless)), GREEDY, on_loop="fix")
    reply = engine.run(Ask("hi"))
    assert [each.remedy for each in engine.conversation.branches] == [*range(len(recovery.REMEDIES) + 1)]
    assert describe_finish(reply) == f"stopped at the loop, which came back after {reply.remedy} rewinds"
    assert engine.run(CarryOn()).finish == "length"


def test_a_reply_with_no_alarm_is_the_unguarded_one(watched):
    sampling = SamplingChoice(temperature=1, max_tokens=80, seed=1)
    guarded, plain = (
        Engine(watched, sampling, on_loop=each, steer=0.5).run(Ask("hi")) for each in ("fix", "watch")
    )
    assert (guarded.alarms, guarded.rewinds, guarded.token_ids) == ([], [], plain.token_ids)


def test_a_runaway_that_raised_no_alarm_is_fixed_at_the_token_limit(looping, monkeypatch):
    monkeypatch.setattr("degentui.repetition.alarm.SURE_TOKENS", 999)
    engine = Engine(looping, SamplingChoice(0, max_tokens=200, seed=0), on_loop="fix")
    assert engine.run(Ask("hi")).text == LEAD + UNIT
    assert [(each.index, each.cause) for each in engine.conversation.branches[0].alarms] == [(199, "limit")]


def test_the_policy_and_the_threshold_change_in_mid_reply(tiny_model):
    engine = Engine(Watched(tiny_model, tiny.random_probe(tiny_model)), GREEDY)
    engine.handle(Ask("hi"))
    for _ in range(20):
        engine.step()
    reply = engine.run(Tune(SamplingChoice(temperature=0.3, top_p=0.5), on_loop="stop", threshold=0.05))
    assert (reply.finish, len(reply.tokens), reply.temperature_changes) == ("loop", 20, [19])


def test_steering_acts_only_after_a_rewind_from_a_loop_and_leaves_a_clean_cache(tiny_model):
    watched = Watched(tiny_model, tiny.alarming_probe(tiny_model))
    plain, steered = (Engine(watched, GREEDY, on_loop="pause", steer=each) for each in (0, 0.5))
    for command, alike in ((Ask("hi"), True), (Resample(), False)):
        assert (plain.run(command).logprobs == steered.run(command).logprobs) == alike
    afresh = Engine(watched, GREEDY, on_loop="pause")
    afresh.run(Ask("hi"))
    kept = tuple(steered.conversation.last.token_ids[:20])
    assert steered.run(Rewind(20)).logprobs[20] == pytest.approx(
        afresh.run(Rewind(0, kept)).logprobs[20], abs=1e-3
    )
    hidden = torch.randn(8, 64)
    pushed = hidden - 0.01 * watched.loop_direction()
    assert (
        watched.probe.heads.alarm(watched.probe.heads.norm(pushed))
        < watched.probe.heads.alarm(watched.probe.heads.norm(hidden))
    ).all()
    with pytest.raises(UserError, match="--steer needs"):
        Engine(Watched(tiny_model), GREEDY, steer=0.1)


def test_picking_diverging_and_editing(watched):
    engine = Engine(watched, SamplingChoice(0, max_tokens=30, seed=0))
    first = engine.run(Ask("hi"))
    best, second, *_ = first.alternatives[5]
    assert (best.token_id, best.logprob) == (first.token_ids[5], pytest.approx(first.logprobs[5], abs=1e-3))
    picked = engine.run(Rewind(5, (second.token_id,)))
    assert (picked.token_ids[:6], picked.tokens_sampled) == ([*first.token_ids[:5], second.token_id], 30 + 24)
    assert engine.run(Diverge(2)).token_ids[2] != first.token_ids[2]
    text = "My own <|end|> words. " * 5
    engine.handle(Edit(text))
    edited = engine.run(Halt())  # at once, and still nothing of the edit is lost
    assert (edited.text, len(edited.risks), tiny.END in edited.token_ids) == (text, len(text), False)
    with pytest.raises(UserError, match="reply is too long"):
        engine.handle(Edit("a" * tiny.CONTEXT))
    assert engine.conversation.last is edited


def test_a_rewind_deep_in_a_reply_reads_one_token_and_gathers_little_evidence_again(watched, monkeypatch):
    engine, sizes, gathered = Engine(watched, SamplingChoice(0, max_tokens=600, seed=0)), [], []
    engine.run(Ask("hi"))
    add = Evidence._add
    monkeypatch.setattr(Evidence, "_add", lambda *given: gathered.append(1) or add(*given))
    with watched.model.network.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: sizes.append(given[0].numel())
    ):
        engine.handle(Rewind(550))
        engine.step()
    assert (sizes, len(gathered)) == ([1], 550 - 512)


def test_ask_prints_only_the_fixed_reply(looping, tiny_folder, capsys, monkeypatch):
    monkeypatch.setattr("degentui.api.load_watched", lambda *_, **__: looping)
    ask = ["ask", "hi", "--on-loop", "fix", "--temperature", 0]
    _, out, err = call(capsys, *ask)
    assert (out, "loop detected" in err, "after 1 rewind" in err) == (f"{LEAD}{UNIT}\n", True, True)
    record = json.loads(call(capsys, *ask, "--json")[1])
    assert (record["recoveries"], record["finish"], record["alarm_at"]) == (1, "eos", None)
