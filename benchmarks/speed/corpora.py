"""The commands that work through a corpus. Where a model runs, loading it is left out on both sides."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle, islice, pairwise
from pathlib import Path
from typing import Any

import torch

from benchmarks.speed.measuring import (
    Row,
    faster,
    laptop_model,
    peak_megabytes,
    run,
    sampled_replies,
    seconds,
    stock_model,
)
from benchmarks.terminal import COMMAND
from degentui.corpus.columns import checked
from degentui.corpus.output import write_records
from degentui.corpus.rows import Row as CorpusRow
from degentui.engine.generating import generate_replies
from degentui.engine.scoring import score_reply
from degentui.model.text import encode_chat
from degentui.records.events import Message, ignore
from degentui.records.measures import WINDOW
from degentui.records.settings import Sampling
from degentui.repetition.label import token_labels
from degentui.training import sweep as sweeping
from degentui.training.examples import Example, to_example

DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}
REPLIES_LABELLED = 83_350  # as in the write-up
CAP, PROMPTS_ANSWERED, BATCH_SIZES = 192, 48, (16, 48)


def _examples(records: Sequence[dict[str, Any]]) -> list[Example]:
    return [
        to_example(laptop_model("bulk").model, CorpusRow("", checked(dict(each)), each)) for each in records
    ]


def score() -> Iterator[Row]:
    watched, examples = laptop_model("bulk"), _examples(sampled_replies()[::110])
    texts = [torch.tensor([each.prompt_ids + each.reply_ids]) for each in examples]

    def ours() -> None:
        for each in examples:
            score_reply(watched, each.row.record, each.reply_ids, each.texts(watched.model), logprobs=False)

    rate = sum(text.numel() for text in texts) / seconds(ours)
    for name, dtype in DTYPES.items():
        stock, tokens, spent = stock_model(dtype=dtype), 0, 0.0
        for text in (each for each in texts if spent < 20):
            spent += seconds(lambda: stock(text, output_hidden_states=True))  # noqa: B023
            tokens += text.numel()
        yield faster("`score`", rate, f"a forward pass, {name}", tokens / spent, 2)


def generate() -> Iterator[Row]:
    """Its peer gets the better dtype for batches on this CPU, and the better of two batch sizes."""
    model = laptop_model("bulk").model
    prompts = [
        each["prompt"]
        for each in sampled_replies()
        if "prompt" in each and each["source"] in ("chat", "tasks", "word-problems")
    ]
    chats = [[Message("user", prompt)] for prompt in prompts[:: len(prompts) // PROMPTS_ANSWERED]]
    chats, replies = chats[:PROMPTS_ANSWERED], list[Any]()
    answers = generate_replies(
        model, range(len(chats)), chats.__getitem__, Sampling(max_tokens=CAP), 64, ignore
    )
    spent = seconds(lambda: replies.extend(answers))
    ours = sum(len(reply["token_ids"]) for _, reply in replies) / spent
    stocks, trial = (
        {name: stock_model(dtype=dtype) for name, dtype in DTYPES.items()},
        torch.ones(16, 4).long(),
    )
    name = min(stocks, key=lambda name: seconds(lambda: stocks[name](trial)))
    ids = [encode_chat(model, chat) for chat in chats]
    rates = {size: _batched_generate(stocks[name], model.tokenizer, ids, size) for size in BATCH_SIZES}
    best = max(rates, key=rates.__getitem__)
    yield faster("`corpus generate`", ours, f"`generate`, {name}, batches of {best}", rates[best], 2)


def _batched_generate(stock: Any, tokenizer: Any, prompts: list[list[int]], size: int) -> float:
    tokens, spent, outputs = 0, 0.0, list[torch.Tensor]()
    settings = {"do_sample": True, "temperature": 0.7, "top_p": 0.9, "max_new_tokens": CAP}
    torch.manual_seed(0)
    for start in range(0, len(prompts), size):
        batch = tokenizer.pad(
            {"input_ids": prompts[start : start + size]}, padding_side="left", return_tensors="pt"
        )
        spent += seconds(lambda: outputs.append(stock.generate(**batch, **settings)))  # noqa: B023
        for row in outputs[-1][:, batch["input_ids"].shape[1] :].tolist():
            tokens += row.index(tokenizer.eos_token_id) + 1 if tokenizer.eos_token_id in row else len(row)
    return tokens / spent


def sweep() -> Iterator[Row]:
    model, blocks = laptop_model("bulk").model, list(range(4, 32, 3))
    examples = _examples([each for each in sampled_replies() if WINDOW <= len(each["token_ids"]) < 320][:7])

    def fit(chosen: list[int]) -> float:
        return seconds(lambda: sweeping.sweep(model, chosen, examples[:5], examples[5:], None, ignore))

    together, apart = fit(blocks), sum(fit([block]) for block in blocks)
    against = f"ten separate fits: {apart:.1f}"
    yield Row("`probe sweep`, ten blocks", f"{together:.1f} s", against, apart / together, least=5)


def label() -> Iterator[Row]:
    """The corpus is repeated to make up the count. The peer's time, for labels alone, is from a sample."""
    records = sampled_replies()
    sample = [each["token_ids"] for each in records[::4]]
    theirs = seconds(lambda: list(map(_labels_by_sets, sample))) * REPLIES_LABELLED / len(sample)
    alone = seconds(lambda: list(map(token_labels, sample * 10))) * REPLIES_LABELLED / len(sample) / 10
    with tempfile.TemporaryDirectory() as folder:
        write_records(path := Path(folder, "in.jsonl"), islice(cycle(records), REPLIES_LABELLED))
        whole = seconds(lambda: run(*COMMAND, "corpus", "label", path, "-o", Path(folder, "out.jsonl")))
    against = f"a set for each window: {theirs:.0f}"
    yield Row(
        "`corpus label`, 83,350 replies: the labels", f"{alone:.1f} s", against, theirs / alone, least=50
    )
    yield Row("The whole command, with its files", f"{whole:.1f} s", against, theirs / whole, least=50)


def _labels_by_sets(ids: list[int]) -> list[float]:
    bigrams, size = list(pairwise(ids)), WINDOW - 1
    scores = [1 - len(set(bigrams[start : start + size])) / size for start in range(len(ids) - size)]
    sums = list(accumulate(scores, initial=0.0))
    spans = ((max(at - size, 0), min(at + 1, len(scores))) for at in range(len(ids)) if scores)
    return [(sums[end] - sums[first]) / (end - first) for first, end in spans]


def streaming() -> Iterator[Row]:
    costs = []
    for count in (3000, 30_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_records(folder / "in.jsonl", islice(cycle(sampled_replies()), count))
            commands = {
                "corpus label": (folder / "in.jsonl", "-o", folder / "labelled.jsonl"),
                "corpus balance": (folder / "labelled.jsonl", "-o", folder / "splits"),
                "scan": (folder / "in.jsonl",),
            }
            costs.append({name: _cost(*name.split(), *rest) for name, rest in commands.items()})
    for name, (small_time, small_peak) in costs[0].items():
        time, peak = costs[1][name]
        sizes = f"{time:.1f} s, {peak:.0f} MB", f"3,000 replies: {small_time:.1f} s, {small_peak:.0f} MB"
        yield Row(f"`{name}`, 30,000 replies", *sizes, time / small_time, most=10)


def _cost(*arguments: object) -> tuple[float, float]:
    peaks = list[float]()
    return seconds(lambda: peaks.append(peak_megabytes(*COMMAND, *arguments))), peaks[0]
