"""The wait for the first new token after a rewind, in decode steps.

    uv run python benchmarks/rewind_speed.py

Half of the context is the prompt and half the reply, both of random words. It gives medians of ten rewinds.
"""

import random
import statistics
import time
from itertools import pairwise

import typer

from degentui.api import load_watched
from degentui.engine.engine import Engine
from degentui.records.commands import Ask, Edit, Rewind
from degentui.records.events import Event, Sampled, Status
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice

BACK, FORWARD = 20, 12  # tokens


def main(model: str = LAPTOP_MODEL, tokens: int = 4000) -> None:
    watched, times, waits, steps = load_watched(ModelChoice(model)), list[float](), [], list[float]()

    def note_time(event: Event | Status) -> None:
        if isinstance(event, Sampled):
            times.append(time.perf_counter())

    pieces = map(watched.model.tokenizer.decode, range(300, 5000))
    words, draw = [piece for piece in pieces if piece[0] == " " and piece[1:].isalpha()], random.Random(0)
    engine = Engine(watched, SamplingChoice(temperature=1.5, seed=0), emit=note_time)
    engine.handle(Ask("".join(draw.choices(words, k=tokens // 2))))
    engine.handle(Edit("".join(draw.choices(words, k=tokens // 2 + 100))))
    for _ in range(10):
        times[:] = [time.perf_counter()]
        engine.handle(Rewind(len(engine.conversation.turns[0].tokens) - BACK))
        while engine.busy and len(times) <= FORWARD:
            engine.step()
        first, *later = (after - before for before, after in pairwise(times))
        waits.append(first)
        steps += later
    reply, wait, step = engine.conversation.turns[0], statistics.median(waits), statistics.median(steps)
    size = reply.prompt_tokens + len(reply.tokens)
    print(f"At {size:,} tokens: {wait * 1000:.0f} ms, or {wait / step:.1f} decode steps.")


if __name__ == "__main__":
    typer.run(main)
