"""The chat as a real process on a terminal, with the real model."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HOME

from benchmarks.speed.measuring import PROMPTS, Row, faster, peak_megabytes, run
from benchmarks.terminal import COMMAND, Terminal
from degentui.corpus.output import write_records
from degentui.records.session import latest_session, read_session
from degentui.records.settings import LAPTOP_MODEL

SETTINGS = ("--device", "cpu", "--temperature", 0, "--max-tokens", 200, "--on-loop", "watch")
ENDED, NEW_CHAT, QUIT = r"─ (finished|cut off)", "\x0e", "\x11"
GENERATE = f"""
import sys, torch, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained("{LAPTOP_MODEL}")
model = transformers.AutoModelForCausalLM.from_pretrained("{LAPTOP_MODEL}", dtype=torch.bfloat16)
chat = [dict(role="user", content=sys.argv[1])]
model.generate(**tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt"),
               max_new_tokens=200)
"""


def screen_beside_ask() -> Iterator[Row]:
    """A process for each prompt, in turns. These times include reading the prompt."""
    tokens, in_chat, in_ask, written = 0, 0.0, 0.0, 0
    for prompts in (PROMPTS[:2], PROMPTS[2:4], PROMPTS[4:]):
        with Terminal("chat", *SETTINGS) as chat:
            chat.wait_for("probe block")
            for prompt in prompts:
                before = len(chat.output)
                chat.type(f"{prompt}\r")
                _wait_quietly(chat)
                reply = read_session(latest_session()).conversation.turns[-1]
                tokens, in_chat = tokens + len(reply.tokens), in_chat + reply.seconds
                written += len(chat.output) - before
                chat.type(NEW_CHAT)
                chat.wait_for("Try one")
            chat.read(1)
            idle = chat.read(2)
        with tempfile.TemporaryDirectory() as folder:
            write_records(path := Path(folder, "prompts.jsonl"), ({"prompt": each} for each in prompts))
            lines = run(*COMMAND, "ask", "--prompts", path, "--json", *SETTINGS).splitlines()
        in_ask += sum(json.loads(line)["seconds"] for line in lines)
    yield faster("Decoding in the chat screen", tokens / in_chat, "`ask`", tokens / in_ask, 0.95)
    yield Row("Written to the terminal meanwhile", "", "", written / in_chat / 1000, most=30, unit=" KB/s")
    yield Row("Written by an idle screen", "", "", idle, most=0, unit=" bytes")


def peak_memory() -> Iterator[Row]:
    with Terminal("chat", *SETTINGS) as chat:
        chat.wait_for("Try one")
        chat.type(f"{PROMPTS[1]}\r")
        _wait_quietly(chat)
        status = Path(f"/proc/{chat.process.pid}/status")
        lines = status.read_text(encoding="utf-8").splitlines() if status.exists() else []
        peaks = [int(line.split()[1]) / 2**10 for line in lines if line.startswith("VmHWM")]
        ours = max(peaks, default=psutil.Process(chat.process.pid).memory_info().rss / 2**20)
    theirs = peak_megabytes(sys.executable, "-c", GENERATE, PROMPTS[1])
    yield Row(
        "Peak memory in a chat", f"{ours:,.0f} MB", f"`generate`: {theirs:,.0f}", ours / theirs, most=1.25
    )


def quitting() -> Iterator[Row]:
    """GPT-2 has no shipped probe, so it starts a fit."""
    states = {
        "Starting torch": SETTINGS,
        "Packing weights": SETTINGS,
        "tok/s": SETTINGS,
        "Fitting a probe": ("--model", "openai-community/gpt2", "--device", "cpu"),
    }
    waits = []
    for shown, settings in states.items():
        with tempfile.TemporaryDirectory() as cache, Terminal("chat", *settings, env=_fresh(cache)) as chat:
            chat.wait_for("Try one")
            chat.type("\r")
            chat.wait_for(shown)
            chat.read(0.5)
            asked = time.perf_counter()
            chat.type(QUIT)
            chat.wait_for_exit()
            waits.append(time.perf_counter() - asked)
    what = "Quitting: the slowest of importing, packing, writing and fitting"
    yield Row(what, ", ".join(f"{wait:.2f}" for wait in waits), "", max(waits), most=1, unit=" s")


def _fresh(cache: str) -> dict[str, str]:
    return {"XDG_CACHE_HOME": cache, "HF_HOME": HF_HOME}


def _wait_quietly(chat: Terminal) -> None:
    """Searching the output at each frame would take time from the model."""
    while True:
        chat.read(0.5)
        try:
            chat.wait_for(ENDED, patience=0)
            return
        except TimeoutError:
            if chat.process.poll() is not None:
                raise
