"""Decoding in one process. A rate runs from the first token to the last, so it leaves the prompt out."""

import dataclasses
import statistics
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pydoc_data.topics import topics
from typing import Any

import torch
from transformers import DynamicCache

from benchmarks.speed.measuring import PROMPTS, Row, faster, laptop_model, seconds, stock_model
from degentui.api import load_watched
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.model.context import Context
from degentui.model.loading import load_stock_model
from degentui.probe.adapter import adapter_of, new_config, with_new_adapter
from degentui.records.commands import Ask, Command, Rewind
from degentui.records.events import Event, Status
from degentui.records.reply import Reply
from degentui.records.session import SessionWriter
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice

TOKENS, PEER_TOKENS = 200, 40  # generate's pace does not depend on the text
LONG = 4000
QUESTIONS = (
    "Explain the text above to a beginner.",
    "Now tell me a story about a baker.",
    "How do tides work?",
)


def our_rate(replies: Sequence[Reply]) -> float:
    """A loop is easy to guess, so a reply that raised the alarm does not count."""
    times = [each for reply in replies if not reply.alarms for each in reply.durations[1:]]
    return len(times) / sum(times)


def answer(watched: Watched, prompt: str, temperature: float, tokens: int = TOKENS) -> Reply:
    return Engine(watched, SamplingChoice(temperature, 0.9, tokens, seed=0)).run(Ask(prompt))


def generate_step(stock: Any, context: int, temperature: float, tokens: int = PEER_TOKENS) -> float:
    """Seconds a token. Its cache starts with random numbers, since it reads a prompt slowly on some CPUs."""
    config, times = stock.config, list[float]()
    cache, shape = DynamicCache(config=config), (1, config.num_key_value_heads, context - 1, config.head_dim)
    for block in range(config.num_hidden_layers):
        cache.update(torch.randn(shape).to(stock.dtype), torch.randn(shape).to(stock.dtype), block)

    def note_time(*_: object, **__: object) -> bool:
        times.append(time.perf_counter())
        return False

    sampling = {"do_sample": True, "temperature": temperature, "top_p": 0.9} if temperature else {}
    ids, lengths = torch.full((1, context), 1000), {"min_new_tokens": tokens, "max_new_tokens": tokens}
    stock.generate(
        ids, attention_mask=ids > 0, cache=cache, stopping_criteria=[note_time], **lengths, **sampling
    )
    return (times[-1] - times[0]) / (len(times) - 1)


def in_turns(watched: Watched, stock: Any, temperature: float, tokens: int) -> tuple[float, float]:
    replies, steps = [], []
    for prompt in PROMPTS:
        replies.append(reply := answer(watched, prompt, temperature, tokens))
        middle = reply.prompt_tokens + len(reply.tokens) // 2
        steps.append(generate_step(stock, middle, temperature, tokens // 5))
    return our_rate(replies), 1 / statistics.fmean(steps)


def short_context() -> Iterator[Row]:
    for name, temperature in (("greedy", 0), ("at temperature 0.7", 0.7)):
        ours, theirs = in_turns(laptop_model(), _stock(), temperature, TOKENS)
        yield faster(f"Decoding, {name}", ours, "`generate`, bf16", theirs, 3)


def other_model(size: str) -> Iterator[Row]:
    name = LAPTOP_MODEL.replace("360M", size)
    watched = load_watched(ModelChoice(name, device="cpu"))
    ours, theirs = in_turns(watched, stock_model(name), 0, TOKENS // 2)
    yield faster(f"Decoding, greedy, {size} model", ours, "`generate`, bf16", theirs, None)


def long_context() -> Iterator[Row]:
    """The chat starts with a part of Python's own manual."""
    watched, chunks = laptop_model(), list[float]()
    tokenizer = watched.model.tokenizer
    manual = tokenizer.decode(tokenizer.encode(topics["execmodel"] + topics["types"])[: LONG - 100])
    engine = Engine(watched, SamplingChoice(0, max_tokens=TOKENS // 2))
    engine.handle(Ask(f"{manual}\n\n{QUESTIONS[0]}"))
    while not engine.conversation.turns[0].tokens:
        chunks.append(seconds(engine.step))
    while engine.busy:
        engine.step()
    steps = [generate_step(_stock(), LONG, 0, PEER_TOKENS // 2)]
    later = []
    for question in QUESTIONS[1:]:
        later.append(_first_token(engine, Ask(question)))
        steps.append(generate_step(_stock(), LONG, 0, PEER_TOKENS // 2))
    rate, theirs = our_rate(engine.conversation.turns), 1 / statistics.fmean(steps)
    yield faster("Decoding at 4,000 tokens of context", rate, "`generate`, bf16", theirs, 3)
    wait, again = statistics.fmean(later), sum(chunks)
    what = "First token of a later turn, after 4,000"
    yield Row(what, f"{wait:.2f} s", f"reading the chat again: {again:.1f}", again / wait, least=20)
    yield Row("Halt, while that prompt is read", "its longest piece", "", max(chunks), most=0.5, unit=" s")
    keep = max(len(engine.conversation.turns[-1].tokens) - 5, 0)
    wait, step = statistics.median(_first_token(engine, Rewind(keep)) for _ in range(5)), _plain_step(watched)
    yield Row(
        "First token after a rewind there", f"{wait * 1000:.0f} ms", f"a step: {step * 1000:.0f}", wait / step
    )


def cost_of_watching() -> Iterator[Row]:
    """The sides write the same text, a token each in turn, so that the machine's moods fall on all alike."""
    frozen = laptop_model()
    plain, adapted = Watched(frozen.model), _with_adapter(frozen)
    plain.phrases, totals = frozen.phrases, [0.0, 0.0, 0.0]
    for prompt in PROMPTS[:4]:
        sides = [_steps(each, prompt) for each in (plain, frozen, adapted)]
        for side in sides:
            next(side)  # the prompt
        for _ in range(TOKENS):
            for at, side in enumerate(sides):
                totals[at] += seconds(lambda side=side: next(side, None))  # type: ignore[misc]
    for at, (what, peer, most) in enumerate(
        [("Frozen probe, alarm and saving", "all three off", 2), ("Adapted probe", "frozen probe", 20)]
    ):
        slower = 100 * (totals[at + 1] / totals[at] - 1)
        yield Row(
            what, f"{totals[at + 1]:.2f} s", f"{peer}: {totals[at]:.2f}", slower, most=most, unit="% slower"
        )


@cache
def _stock() -> Any:
    return stock_model()


def _first_token(engine: Engine, command: Command) -> float:
    kept = command.keep if isinstance(command, Rewind) else 0
    handling = seconds(lambda: engine.handle(command))
    while engine.busy:
        engine.step()
    return handling + engine.conversation.turns[-1].durations[kept]


def _plain_step(watched: Watched) -> float:
    context, config = Context(watched.model), watched.model.network.config
    filler = torch.zeros(1, config.num_key_value_heads, LONG, config.head_dim)
    for block in range(config.num_hidden_layers):
        context.cache.update(filler, filler, block)
    return statistics.median(seconds(lambda: context.read([1000])) for _ in range(9))


def _steps(watched: Watched, prompt: str) -> Iterator[None]:
    """With no probe, nothing is scored or saved either. Yields after each token."""
    session = SessionWriter()

    def save(event: Event | Status) -> None:
        if watched.probe and isinstance(event, Event):
            session.write(event)

    engine = Engine(watched, SamplingChoice(0, max_tokens=TOKENS), emit=save)
    if not watched.probe:
        vars(engine._writer)["_score"] = lambda *_, **__: False
    engine.handle(Ask(prompt))
    while engine.busy:
        engine.step()
        if engine.conversation.turns[0].tokens:
            yield
    session.close()


def _with_adapter(frozen: Watched) -> Watched:
    """A new adapter changes nothing, and costs what a trained one does."""
    assert frozen.probe
    stock = load_stock_model(ModelChoice(device="cpu"))
    adapter = adapter_of(with_new_adapter(stock, frozen.probe.card.block, new_config(stock, 16, 32, 0)))
    probe = dataclasses.replace(frozen.probe.with_card(kind="adapted"), adapter=adapter)
    return load_watched(ModelChoice(device="cpu"), probe)
