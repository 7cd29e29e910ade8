"""Small random-weight models of each family, on the plain path and on the GPU's static-cache step."""

import functools

import pytest
import torch

from degentui.engine import compiled_step, watched
from degentui.engine.engine import OUT_OF_MEMORY, Engine
from degentui.model import static_context
from degentui.model.loading import load_stock_model
from degentui.records.commands import Ask, CarryOn, Rewind
from degentui.records.events import Notice, Progress
from degentui.records.settings import ModelChoice
from tests import tiny
from tests.engine.comparing import GREEDY, PROMPTS, assert_chat_equals_generate

MIXED_WINDOWS = ["sliding_attention", "full_attention", "sliding_attention"]
RECURRENT = ["linear_attention", "full_attention", "linear_attention"]
ATTENTION_ONLY = {
    "llama": {},
    "apertus": {"use_cache": False},
    "qwen2": {},
    "qwen3": {},
    "mistral": {"sliding_window": 16},
    "gemma3_text": {"sliding_window": 16, "layer_types": MIXED_WINDOWS, "tie_word_embeddings": False},
    "gpt2": {"tie_word_embeddings": False, "initializer_range": 0.3},
}
HYBRIDS = {
    "lfm2": {"layer_types": ["conv", "full_attention", "conv"], "tie_word_embeddings": False},
    "qwen3_5_text": {
        "layer_types": RECURRENT,
        **{"linear_num_key_heads": 2, "linear_num_value_heads": 2},
        **{"linear_key_head_dim": 8, "linear_value_head_dim": 8},
    },
}
FAMILIES = ATTENTION_ONLY | HYBRIDS


@pytest.fixture
def load(tmp_path):
    def load(family, make_probe=tiny.random_probe):
        folder = tiny.save_model(tmp_path / family, family, **FAMILIES[family])
        model = load_stock_model(ModelChoice(str(folder), device="cpu", dtype="float32"))
        return watched.Watched(model, make_probe(model))

    return load


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(watched, "COMPILED_ON", ("cpu",))
    yield
    torch.compiler.reset()


@pytest.fixture
def traced(as_on_a_gpu, monkeypatch):
    """The step is traced as one graph, and then run without the slow generation of code."""
    compile_it = functools.partial(torch.compile, backend="eager")
    monkeypatch.setattr(torch, "compile", lambda step, mode, **options: compile_it(step, **options))


def sped_up(watching):
    seen = []
    watching.speed_up("chat", seen.append)
    return seen


def assert_rewinds_are_right(watching, expected):
    """Deep, twice over, and far past any sliding window."""
    engine = Engine(watching, GREEDY)
    for command in (Ask(PROMPTS[0]), Rewind(40), Rewind(3), Rewind(59)):
        reply = engine.run(command)
        assert (reply.token_ids, reply.finish) == (expected.token_ids, "length")
        assert reply.scores == pytest.approx(expected.scores, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_text_equals_generate_and_survives_rewinds(load, family):
    watching = load(family)
    assert_chat_equals_generate(watching)
    first = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    assert len(set(first.token_ids)) >= 5  # a constant reply would hide a wrong cache
    assert_rewinds_are_right(watching, first)


@pytest.mark.parametrize("family", ATTENTION_ONLY)
def test_the_static_step_equals_the_plain_one(load, traced, family):
    watching = load(family)
    expected = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    assert sped_up(watching) == [Progress(compiled_step.COMPILING)]
    assert_rewinds_are_right(watching, expected)
    assert_chat_equals_generate(watching)


def test_the_step_compiles_once_for_apertus_with_the_real_compiler(load, as_on_a_gpu):
    watching = load("apertus")
    expected = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    assert sped_up(watching) == [Progress(compiled_step.COMPILING)]
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_rewinds_are_right(watching, expected)


def test_a_hybrid_stays_on_the_plain_path(load, traced):
    watching = load("lfm2")
    assert (sped_up(watching), watching.compiled) == ([], None)


def test_an_adapted_probe_reads_beside_the_static_step(load, traced):
    watching = load("apertus", tiny.adapted_probe)
    expected = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    sped_up(watching)
    assert watching.compiled
    assert_rewinds_are_right(watching, expected)


def test_the_cache_grows_in_mid_reply_and_says_that_it_compiles_again(load, traced, monkeypatch):
    monkeypatch.setattr(static_context, "FIRST_ROOM", 90)
    watching, seen = load("llama"), []
    expected = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    sped_up(watching)
    assert Engine(watching, GREEDY, emit=seen.append).run(Ask(PROMPTS[0])).token_ids == expected.token_ids
    assert (watching.compiled.context.room, seen.count(Progress(compiled_step.COMPILING))) == (360, 1)


def test_two_chats_can_take_turns_in_the_one_static_cache(load, traced):
    watching = load("llama")
    expected = [Engine(watching, GREEDY).run(Ask(prompt)).token_ids for prompt in PROMPTS[:2]]
    sped_up(watching)
    engines = [Engine(watching, GREEDY), Engine(watching, GREEDY)]
    for engine, prompt in zip(engines, PROMPTS, strict=False):
        engine.handle(Ask(prompt))
    while any(engine.busy for engine in engines):
        for engine in filter(lambda each: each.busy, engines):
            engine.step()
    assert [engine.conversation.last.token_ids for engine in engines] == expected


def test_the_static_step_carries_on_after_running_out_of_memory(load, traced, monkeypatch):
    watching = load("llama")
    expected = Engine(watching, GREEDY).run(Ask(PROMPTS[0]))
    sped_up(watching)
    run, steps = watching.compiled._run, iter(range(1000))

    def fails_once():
        output = run()
        if next(steps) == 20:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return output

    monkeypatch.setattr(watching.compiled, "_run", fails_once)
    engine = Engine(watching, GREEDY)
    assert engine.run(Ask(PROMPTS[0])).error == OUT_OF_MEMORY
    assert engine.run(CarryOn()).token_ids == expected.token_ids


def no_compiler(step, **_):
    raise RuntimeError("no working C compiler")


@pytest.mark.parametrize(
    ("compile_it", "reason"),
    [
        (lambda step, **_: lambda: step().roll(1), "its logits are"),
        (lambda step, **_: lambda: torch.cat([step()[:-2], torch.zeros(2)]), "the probe reads 0.00"),
        (lambda step, **_: lambda: step() * torch.nan, "not numbers"),
        (no_compiler, "no working C compiler"),
    ],
)
def test_a_step_that_fails_its_check_gives_way_with_a_notice(
    load, as_on_a_gpu, monkeypatch, compile_it, reason
):
    monkeypatch.setattr(torch, "compile", compile_it)
    watching = load("llama")
    [notice] = [each.text for each in sped_up(watching) if isinstance(each, Notice)]
    assert ("plain, slower path" in notice, reason in notice, watching.compiled) == (True, True, None)
    assert_chat_equals_generate(watching)
