"""The engine's text and scores, against plain transformers and against itself."""

import pytest
import torch

from degentui.api import load_watched
from degentui.engine.engine import Engine
from degentui.engine.hidden_states import read_reply
from degentui.engine.watched import Watched
from degentui.model.loading import load_model
from degentui.model.text import encode_chat
from degentui.records import events
from degentui.records.commands import Ask, CarryOn, Halt, Rewind
from degentui.records.settings import ModelChoice, SamplingChoice
from degentui.repetition.evidence import reply_clues
from tests import tiny
from tests.engine.comparing import PROMPTS, assert_chat_equals_generate

SEEDED = SamplingChoice(temperature=0.4, max_tokens=60, seed=3)


def test_greedy_text_equals_generate_over_several_turns_of_a_real_model():
    model = load_model(ModelChoice("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu", dtype="float32"))
    assert_chat_equals_generate(Watched(model, tiny.random_probe(model)))


def test_live_scores_equal_one_pass_over_the_finished_text(watched):
    engine = Engine(watched, SEEDED)
    engine.run(Ask(PROMPTS[0]))
    engine.run(Ask(PROMPTS[1]))
    reply = engine.run(Rewind(25))
    prompt_ids = encode_chat(watched.model, engine.conversation.messages(reply.prompt, after_turns=1))
    with torch.no_grad():
        whole = watched.model.network(torch.tensor([prompt_ids + reply.token_ids]), output_hidden_states=True)
    hidden = whole.hidden_states[watched.probe.card.block + 1][0, len(prompt_ids) :]
    readings = watched.probe.heads.read(hidden)
    scores, clues = (
        [score for score, _ in readings],
        reply_clues(reply.prompt, reply.token_ids, reply.tokens, readings),
    )
    logprobs = whole.logits[0, len(prompt_ids) - 1 : -1].log_softmax(-1)[range(60), reply.token_ids]
    assert max(scores) - min(scores) > 0.1
    assert reply.scores == pytest.approx(scores, abs=1e-4)
    assert reply.risks == pytest.approx(watched.rule.risks(clues), abs=1e-4)
    assert reply.logprobs == pytest.approx(logprobs.tolist(), abs=1e-3)
    passage = read_reply(watched.model, prompt_ids, reply.token_ids, [1], probabilities=True)
    assert torch.allclose(passage.hidden[0], hidden, atol=1e-4)
    assert passage.logprobs == pytest.approx(logprobs.tolist(), abs=1e-3)
    entropies = torch.distributions.Categorical(logits=whole.logits[0, len(prompt_ids) - 1 : -1]).entropy()
    assert passage.entropies == pytest.approx(entropies.tolist(), abs=1e-3)


@pytest.mark.parametrize("keep", [0, 1, 31, 59])
def test_generating_after_a_rewind_equals_generating_from_the_prefix_afresh(watched, keep):
    history = []
    engine = Engine(watched, SEEDED, emit=history.append)
    first = engine.run(Ask(PROMPTS[0]))
    # This engine has an empty cache, and reads the kept tokens as a prompt.
    afresh = Engine(watched, SEEDED, history=[event for event in history if isinstance(event, events.Event)])
    rewound, expected = engine.run(Rewind(keep)), afresh.run(Rewind(keep))
    assert (rewound.token_ids, rewound.tokens) == (expected.token_ids, expected.tokens)
    assert rewound.scores == pytest.approx(expected.scores, abs=1e-4)
    assert rewound.token_ids[:keep] == first.token_ids[:keep]
    assert keep == 59 or rewound.token_ids != first.token_ids


def test_watching_guessing_and_halting_leave_a_seeded_reply_as_it_is(watched, tiny_model):
    expected = Engine(Watched(tiny_model), SEEDED).run(Ask("hello")).token_ids
    engine = Engine(watched, SEEDED)
    engine.handle(Ask("hello"))
    for _ in range(20):
        engine.step()
    assert engine.run(Halt()).finish == "halted"
    assert engine.run(CarryOn()).token_ids == expected
    other_seed = SamplingChoice(temperature=0.4, max_tokens=60, seed=4)
    assert Engine(watched, other_seed).run(Ask("hello")).token_ids != expected


@pytest.fixture
def pass_sizes(watched):
    sizes = []
    embeddings = watched.model.network.get_input_embeddings()
    with embeddings.register_forward_hook(lambda _, inputs, __: sizes.append(inputs[0].numel())):
        yield sizes


def test_a_later_turn_and_a_rewind_reuse_the_cache(watched, pass_sizes):
    engine = Engine(watched, SamplingChoice(max_tokens=1, seed=0))
    engine.run(Ask("long " * 100))
    assert sum(pass_sizes) > 500
    pass_sizes.clear()
    engine.run(Ask("short"))
    engine.run(Rewind(0))
    assert sum(pass_sizes) < 50


def test_right_guesses_save_passes_on_the_fast_path_alone(watched, pass_sizes, tiny_model):
    long_greedy = SamplingChoice(temperature=0, max_tokens=300)
    reply = Engine(watched, long_greedy).run(Ask("hello"))
    assert (len(pass_sizes) < 300) == watched.model.packed
    assert reply.token_ids == Engine(Watched(tiny_model), long_greedy).run(Ask("hello")).token_ids


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_twin_that_lags_scores_every_token_as_one_stock_pass_does(tiny_folder, tiny_model, dtype):
    probe = tiny.adapted_probe(tiny_model)
    watched = load_watched(ModelChoice(str(tiny_folder), device="cpu", dtype=dtype), probe)
    if dtype == "bfloat16" and not watched.twin.packed:
        pytest.skip("this CPU has no fast path")
    engine = Engine(watched, SEEDED)
    engine.handle(Ask("hello"))
    reply = engine.conversation.last
    while len(reply.tokens) < 25:
        engine.step()
    assert 0 < len(reply.scores) < 25
    assert len(engine.run(Halt()).scores) == 25
    engine.run(CarryOn())
    stock = Watched(tiny_model, probe)
    read = stock.read(stock.prompt([events.Message("user", "hello")]), reply.token_ids, probabilities=False)
    assert reply.scores == pytest.approx([each.score for each in read.readings], abs=2e-3)
    assert reply.token_ids == Engine(Watched(tiny_model), SEEDED).run(Ask("hello")).token_ids
