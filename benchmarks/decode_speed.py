"""Decoding with the probe on, against transformers' `generate` with none.

    uv run python benchmarks/decode_speed.py

Both answer the same prompts greedily from bfloat16 weights, in turns, in one process. Times include reading
the prompt. A prompt whose reply raises the alarm is left out, since a loop is easy to guess and so too fast.
"""

import time
from pathlib import Path
from typing import Any

import torch
import typer
from transformers import AutoModelForCausalLM

from degentui.api import load_watched
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.model.text import encode_chat
from degentui.records.commands import Ask
from degentui.records.events import Message
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice

PROMPTS = {
    "explanation": "Why do we have leap years? Explain it to a curious teenager.",
    "story": "Tell a short story about a lighthouse keeper who finds a message in a bottle.",
    "letter": "Draft a polite email asking my landlord to repair the heating before winter.",
    "maths": "A train covers 210 km in 3 hours, then 160 km in 2 hours. Work out its average speed.",
    "code": "Write a Python function that merges two sorted lists, and explain how it works.",
    "advice": "I have never run before. How should I prepare for a 5 km race?",
}


def time_generate(stock: Any, ids: list[int], max_tokens: int) -> tuple[int, float]:
    tokens = torch.tensor([ids], device=stock.device)
    start = time.perf_counter()
    output = stock.generate(
        tokens, attention_mask=torch.ones_like(tokens), do_sample=False, max_new_tokens=max_tokens
    )
    return len(output[0].tolist()) - len(ids), time.perf_counter() - start


def time_engine(watched: Watched, prompt: str, max_tokens: int) -> tuple[int, float, bool]:
    start = time.perf_counter()
    reply = Engine(watched, SamplingChoice(temperature=0, max_tokens=max_tokens)).run(Ask(prompt))
    return len(reply.tokens), time.perf_counter() - start, bool(reply.alarms)


def print_row(name: str, runs: list[tuple[int, float, int, float]]) -> None:
    their_tokens, their_seconds, our_tokens, our_seconds = map(sum, zip(*runs, strict=True))
    theirs, ours = their_tokens / their_seconds, our_tokens / our_seconds
    print(f"| {name} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |", flush=True)


def main(
    model: str = LAPTOP_MODEL, probe: Path | None = None, max_tokens: int = 200, rounds: int = 2
) -> None:
    watched = load_watched(ModelChoice(model, dtype="bfloat16"), probe)
    if watched.probe is None:
        raise SystemExit(f"No probe for {model}. Give one with --probe.")
    device = watched.model.network.device
    stock = AutoModelForCausalLM.from_pretrained(model, dtype=torch.bfloat16, device_map=device)
    time_generate(stock, [1, 2, 3], max_tokens=8)  # both warm up
    time_engine(watched, "Hello", max_tokens=8)
    print(f"{model}, {device}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Prompt | generate, tok/s | degentui, tok/s | Ratio |\n|---|---|---|---|")
    every_run = []
    for name, prompt in PROMPTS.items():
        ids, runs = encode_chat(watched.model, [Message("user", prompt)]), []
        for _ in range(rounds):
            tokens, seconds, looped = time_engine(watched, prompt, max_tokens)
            if not looped:
                runs.append((*time_generate(stock, ids, max_tokens), tokens, seconds))
        if runs:
            print_row(name, runs)
        else:
            print(f"| {name} | looped | | |")
        every_run += runs
    print_row("all", every_run)


if __name__ == "__main__":
    typer.run(main)
