"""The conversation tree and the cache together: the model's context always equals what the screen shows."""

import msgspec
import pytest
import torch
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.model.loading import load_model
from degentui.model.text import encode_chat
from degentui.records import commands
from degentui.records.conversation import Conversation
from degentui.records.events import Event, Sampled
from degentui.records.settings import ModelChoice, SamplingChoice
from degentui.repetition.evidence import reply_clues
from tests import tiny

places, texts = st.integers(0, 50), st.text("ab é", min_size=1, max_size=5)
has_turns = precondition(lambda self: self.screen.turns)


class Chat(RuleBasedStateMachine):
    """`screen` knows only the events, as they come back from JSON."""

    def __init__(self, watched, reference):
        super().__init__()
        self.watched, self.reference, self.saved, self.screen = watched, reference, [], Conversation()
        self.finished_texts = {}
        self.resume()

    def take(self, event):
        if isinstance(event, Event):
            self.saved.append(msgspec.json.decode(msgspec.json.encode(event), type=Event))
            self.screen.apply(self.saved[-1])
        if isinstance(event, Sampled):
            self.check_token(event)

    def check_token(self, token):
        """Against a model with no cache that reads what the screen shows."""
        reply = self.screen.last
        prompt_ids = encode_chat(self.reference, self.screen.messages(reply.prompt, after_turns=-1))
        with torch.no_grad():
            logits = self.reference.network(torch.tensor([prompt_ids + reply.token_ids[:-1]])).logits[0, -1]
        assert token.logprob == pytest.approx(float(logits.log_softmax(-1)[token.token_id]), abs=5e-3)

    def turn(self, place):
        return place % len(self.screen.turns)

    def shown(self):
        return [reply.branch for reply in self.screen.turns]

    @rule()
    def resume(self):
        if self.saved:
            self.engine.handle(commands.Halt())
        sampling = SamplingChoice(max_tokens=12, seed=0)
        self.engine = Engine(self.watched, sampling, on_loop="fix", history=list(self.saved), emit=self.take)

    def then_step(self, command, steps):
        self.engine.handle(command)
        for _ in range(steps):
            if self.engine.busy:
                self.engine.step()

    @precondition(lambda self: len(self.screen.turns) < 4)
    @rule(prompt=texts, steps=places)
    def send(self, prompt, steps):
        self.then_step(commands.Ask(prompt), steps)

    @has_turns
    @rule(command=st.sampled_from([commands.Halt(), commands.CarryOn(), commands.Hotter()]), steps=places)
    def control(self, command, steps):
        self.then_step(command, steps)

    @has_turns
    @rule(place=places, at=places, kind=st.integers(0, 5), text=texts, steps=places, undo=st.booleans())
    def branch(self, place, at, kind, text, steps, undo):
        turn, before = self.turn(place), self.shown()
        reply = self.screen.turns[turn]
        at %= len(reply.tokens) + 1
        edited = "".join(reply.tokens[:at]) + text
        command = [
            commands.Rewind(at, turn=turn),
            commands.Diverge(at, turn=turn),
            commands.Regenerate(turn=turn),
            commands.Resample(turn=turn),
            commands.Edit(edited, turn=turn),
            commands.Ask(text, turn=turn),
        ][kind]
        self.then_step(command, 0 if undo else steps)
        assert (self.shown()[:turn], len(self.shown())) == (before[:turn], turn + 1)
        if isinstance(command, commands.Edit) and not self.screen.last.remedy:
            assert self.screen.last.text.startswith(edited)
        if undo:
            self.engine.handle(commands.Undo())
            assert self.shown() == before

    @has_turns
    @rule(place=places, step=st.sampled_from([-1, 1]), back=st.booleans())
    def switch(self, place, step, back):
        turn, before = self.turn(place), self.shown()
        self.engine.handle(commands.Switch(step, turn=turn))
        if back:
            self.engine.handle(commands.Switch(-step, turn=turn))
            assert self.shown() == before

    @invariant()
    def nothing_is_lost_and_risks_follow_from_the_text(self):
        assert self.shown() == [reply.branch for reply in self.engine.conversation.turns]
        for reply in self.screen.branches:
            assert reply.text.startswith(self.finished_texts.get(reply.branch, ""))
            self.finished_texts[reply.branch] = reply.text
        if reply := self.screen.last:
            readings = zip(reply.scores, reply.signals, strict=True)
            clues = reply_clues(reply.prompt, reply.token_ids, reply.tokens, readings)
            assert reply.risks == pytest.approx(self.watched.rule.risks(clues), abs=1e-4)


@pytest.mark.parametrize(
    ("dtype", "make_probe", "changes"),
    [("bfloat16", tiny.alarming_probe, {}), ("float32", tiny.random_probe, {"sliding_window": 16})],
)
def test_the_models_context_is_what_the_screen_shows(tmp_path, monkeypatch, dtype, make_probe, changes):
    monkeypatch.setattr("degentui.engine.trail.SPACING", 4)
    monkeypatch.setattr("degentui.engine.recovery.SETTLING", 2)
    folder = tiny.save_model(tmp_path, "mistral", **{"sliding_window": None} | changes)
    model, reference = (
        load_model(ModelChoice(str(folder), None, "cpu", each)) for each in (dtype, "float32")
    )
    watched = Watched(model, make_probe(model))
    run_state_machine_as_test(
        lambda: Chat(watched, reference), settings=settings(max_examples=8, stateful_step_count=20)
    )
