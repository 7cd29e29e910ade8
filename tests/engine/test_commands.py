import dataclasses

import pytest
import torch

from degentui.engine.engine import OUT_OF_MEMORY, Engine
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.records.commands import Ask, CarryOn, Cooler, Halt, Hotter, NewChat, Resample, Rewind
from degentui.records.events import Message
from degentui.records.settings import SamplingChoice
from tests import tiny

GREEDY = SamplingChoice(temperature=0, max_tokens=40, seed=0)


@pytest.fixture
def alarming(tiny_model):
    return Watched(tiny_model, tiny.alarming_probe(tiny_model))


@pytest.fixture
def calm_reply(tiny_model):
    return Engine(Watched(tiny_model), GREEDY).run(Ask("hello"))


@pytest.mark.parametrize(
    ("on_loop", "length", "finish"), [("pause", 8, None), ("stop", 8, "loop"), ("watch", 40, "length")]
)
def test_what_an_alarm_does(alarming, calm_reply, on_loop, length, finish):
    reply = Engine(alarming, GREEDY, on_loop=on_loop).run(Ask("hello"))
    assert [(alarm.index, alarm.cause) for alarm in reply.alarms] == [(7, "probe")]
    assert (reply.token_ids, reply.finish) == (calm_reply.token_ids[:length], finish)
    assert reply.paused == (on_loop == "pause")


def test_carrying_on_finishes_the_same_reply_with_no_second_alarm(alarming, calm_reply):
    engine = Engine(alarming, GREEDY, on_loop="pause")
    engine.run(Ask("hello"))
    reply = engine.run(CarryOn())
    assert (reply.token_ids, len(reply.alarms)) == (calm_reply.token_ids, 1)
    assert len(engine.run(CarryOn()).token_ids) == 80


def test_hotter_at_an_alarm_goes_on_and_pauses_again_if_the_loop_lasts(alarming):
    engine = Engine(alarming, SamplingChoice(0, max_tokens=200, seed=0), on_loop="pause")
    engine.run(Ask("hello"))
    reply = engine.run(Hotter())
    assert ([alarm.index for alarm in reply.alarms], reply.paused) == ([7, 103], True)
    assert engine.conversation.sampling.temperature == 0.7


def test_a_temperature_change_applies_from_the_next_token(watched, calm_reply):
    engine = Engine(watched, GREEDY)
    engine.handle(Ask("hello"))
    while len(engine.conversation.last.token_ids) < 10:
        engine.step()
    for _ in range(20):
        engine.handle(Hotter())
    engine.step()
    hot = engine.conversation.last.token_ids
    assert (len(hot), hot[:10]) == (11, calm_reply.token_ids[:10])
    assert hot[10] != calm_reply.token_ids[10]
    for _ in range(20):
        engine.handle(Cooler())
    assert engine.conversation.sampling.temperature == 0


def test_resampling_leaves_the_loop_at_its_start_and_keeps_the_old_attempt(tiny_model, monkeypatch):
    lead, unit = [10, 11, 12, 13, 14], tiny_model.tokenizer.encode("abc")
    script = iter(lead + unit * 100)
    engine = Engine(Watched(tiny_model), SamplingChoice(0, max_tokens=200, seed=0), on_loop="pause")
    with monkeypatch.context() as patch:
        patch.setattr("degentui.engine.writer.choose_token", lambda *_: next(script))
        looped = engine.run(Ask("hello"))
    assert [(alarm.cause, alarm.loop.start, alarm.loop.period) for alarm in looped.alarms] == [("text", 8, 3)]

    def favour_the_repeat(_module, _inputs, logits):
        return logits.index_fill(-1, torch.tensor(unit[0]), 100.0)

    with tiny_model.network.lm_head.register_forward_hook(favour_the_repeat):
        fresh = engine.run(Resample())
    assert fresh.token_ids[:8] == lead + unit
    assert fresh.token_ids[8] != unit[0] == fresh.token_ids[9]
    assert engine.conversation.branches == [looped, fresh]
    assert (len(looped.token_ids), looped.finish) == (101, "halted")


def test_resampling_with_no_loop_starts_the_reply_again(tiny_model):
    engine = Engine(Watched(tiny_model), SamplingChoice(temperature=2, max_tokens=20, seed=0))
    first, second = engine.run(Ask("hello")), engine.run(Resample())
    assert [rewind.keep for rewind in second.rewinds] == [0]
    assert second.token_ids != first.token_ids


def test_any_stop_id_ends_the_reply_and_is_scored(watched, calm_reply):
    stop = calm_reply.token_ids[5]
    model = dataclasses.replace(watched.model, stop_ids=frozenset({tiny.END, stop}))
    reply = Engine(Watched(model, watched.probe), GREEDY).run(Ask("hello"))
    assert reply.token_ids == calm_reply.token_ids[: calm_reply.token_ids.index(stop) + 1]
    assert (reply.finish, reply.tokens[-1], len(reply.scores)) == ("eos", "", len(reply.tokens))


def test_a_reply_ends_where_the_context_does_and_a_longer_prompt_changes_nothing(watched):
    engine = Engine(watched, GREEDY)
    reply = engine.run(Ask("a" * (tiny.CONTEXT - 30)))
    assert (reply.finish, reply.prompt_tokens + len(reply.tokens)) == ("context", tiny.CONTEXT)
    with pytest.raises(UserError, match=r"too long.*1,024"):
        engine.handle(Ask("more"))
    assert engine.conversation.turns == [reply]
    engine.handle(NewChat())
    assert engine.run(Ask("more")).finish == "length"


def test_a_halt_need_not_wait_for_a_long_prompt(watched):
    engine = Engine(watched, GREEDY)
    engine.handle(Ask("a" * 500))
    engine.step()
    assert engine.run(Halt()).token_ids == []
    assert engine.run(CarryOn()).token_ids == Engine(watched, GREEDY).run(Ask("a" * 500)).token_ids


@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_logits_that_are_not_numbers_end_the_reply(tiny_model, bad):
    def spoil(_module, _inputs, logits):
        return logits.index_fill(-1, torch.tensor(9), bad)

    with tiny_model.network.lm_head.register_forward_hook(spoil):
        reply = Engine(Watched(tiny_model), GREEDY).run(Ask("hello"))
    assert (reply.finish, reply.tokens) == ("error", [])


def test_the_chat_survives_a_failure_in_mid_step(watched, calm_reply):
    engine = Engine(watched, GREEDY)
    engine.handle(Ask("hello"))
    for _ in range(5):
        engine.step()

    def run_out(*_):
        raise torch.OutOfMemoryError("out of memory\nand much more")

    with watched.model.blocks[1].register_forward_hook(run_out):
        reply = engine.run(CarryOn())
    assert (reply.finish, reply.error) == ("error", OUT_OF_MEMORY)
    assert engine.run(CarryOn()).token_ids == calm_reply.token_ids
    assert len(reply.scores) == 40
    with pytest.raises(UserError):
        engine.handle(Rewind(41))


def test_a_given_start_can_be_halted_and_a_new_chat_forgets_earlier_turns(watched):
    system, earlier = Message("system", "Be brief."), Message("user", "A secret.")
    engine = Engine(watched, SamplingChoice(seed=0), preamble=[system, earlier])
    engine.handle(Ask("hello", start="Once upon a time"))
    while len(engine.conversation.last.tokens) < 4:
        engine.step()
    assert engine.run(Halt()).text == "Once"
    engine.handle(NewChat())
    assert engine.conversation.opened.preamble == (system,)
