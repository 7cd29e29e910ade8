"""Decoding on a GPU with the probe on, against default `generate` with none, at Apertus-8B's shape.

    uv run python benchmarks/gpu_speed.py

The weights and the probe are random, so nothing is downloaded. It needs 18 GB of GPU memory. Both sides use
the same weights, in turns. Times include reading the prompt. `--device cpu --shrink 16` tries it anywhere.
"""

import random
import time
from collections.abc import Callable
from typing import Any

import torch
import typer
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from degentui.cli.console import reporting
from degentui.engine.compiled_step import checked_step
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.model.devices import choose_device
from degentui.model.loading import Model, describe
from degentui.probe.heads import Heads
from degentui.probe.judge import Judge
from degentui.probe.probe import Card, Probe, Threshold
from degentui.records.commands import Ask
from degentui.records.settings import SamplingChoice

VOCABULARY = 131_072
RUNS = {  # the prompt's tokens, and the temperature
    "short prompt, greedy": (64, 0.0),
    "short prompt, sampled": (64, 0.7),
    "3,000-token prompt, greedy": (3000, 0.0),
}
LOGIT_SPREAD = 10  # so that a few tokens make up the nucleus, as in a trained model


def random_apertus(device: torch.device, shrink: int) -> Model:
    shape = {
        "num_hidden_layers": 32 // shrink,
        "hidden_size": 4096 // shrink,
        "intermediate_size": 21_504 // shrink,
    }
    heads = {"num_attention_heads": 32, "num_key_value_heads": 8}
    no_ending = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": 0}
    config = AutoConfig.for_model("apertus", vocab_size=VOCABULARY, **shape, **heads, **no_ending)
    torch.manual_seed(0)
    with device:
        network: Any = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.eval().requires_grad_(False).lm_head.weight.normal_(0, LOGIT_SPREAD / config.hidden_size**0.5)
    words = Tokenizer(models.WordLevel({f"w{number}": number for number in range(VOCABULARY)}, "w1"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return describe(network, PreTrainedTokenizerFast(tokenizer_object=words), "random Apertus", None)


def random_probe(model: Model) -> Probe:
    card = Card(
        model=model.name,
        revision=None,
        fingerprint=model.fingerprint,
        block=len(model.blocks) * 3 // 5,
        hidden_size=model.hidden_size,
        thresholds=[Threshold(None, 1.0)],
    )
    return Probe("random", card, Heads(model.hidden_size), Judge(), Judge())


def rates(watched: Watched, prompt_size: int, temperature: float, tokens: int, rounds: int) -> list[float]:
    """Tokens a second: generate's, then ours."""
    network: Any = watched.model.network
    ids = random.Random(0).choices(range(1, VOCABULARY), k=prompt_size)
    prompt = torch.tensor([ids], device=network.device)
    sampling = {"do_sample": True, "temperature": temperature, "top_p": 0.9} if temperature else {}

    def theirs() -> int:
        written = network.generate(prompt, attention_mask=prompt > 0, max_new_tokens=tokens, **sampling)
        return len(written[0].tolist()) - prompt_size

    def ours() -> int:
        engine = Engine(watched, SamplingChoice(temperature, 0.9, tokens, seed=0))
        reply = engine.run(Ask(" ".join(f"w{number}" for number in ids)))
        assert reply.finish == "length", reply.error
        return len(reply.tokens)

    def rate(write: Callable[[], int]) -> float:
        start = time.perf_counter()
        return write() / (time.perf_counter() - start)

    _warm_up, *measured = ([rate(theirs), rate(ours)] for _ in range(rounds + 1))
    return [len(side) / sum(1 / each for each in side) for side in zip(*measured, strict=True)]


def main(device: str = "cuda", shrink: int = 1, tokens: int = 512, rounds: int = 2) -> None:
    try:
        chosen = choose_device(device)
    except UserError as error:
        raise SystemExit(str(error)) from error
    model = random_apertus(chosen, shrink)
    watched, start = Watched(model, random_probe(model)), time.perf_counter()
    with reporting() as emit:
        watched.compiled = checked_step(model, watched.probe, emit)
    if not watched.compiled:
        raise SystemExit(1)
    name = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else device
    print(f"{name}, torch {torch.__version__}, {model.network.num_parameters() / 1e9:.2f} billion parameters")
    print(f"Compiling and checking took {time.perf_counter() - start:.0f} s.\n")
    print("| Run | generate, tok/s | degentui, tok/s | Ratio |\n|---|---|---|---|")
    for run, (prompt_size, temperature) in RUNS.items():
        theirs, ours = rates(watched, prompt_size, temperature, tokens, rounds)
        print(f"| {run} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
