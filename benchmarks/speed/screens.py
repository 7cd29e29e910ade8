"""The screens alone, on chats that are put together from the bundled examples."""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from msgspec import structs

from benchmarks.speed.measuring import Row, median_of, run, seconds
from benchmarks.terminal import COMMAND, Terminal
from degentui.corpus.output import write_records
from degentui.corpus.rows import read_rows
from degentui.folders import bundled
from degentui.records import events
from degentui.records.commands import Command
from degentui.records.events import Event, Status
from degentui.records.session import encode_session, read_session
from degentui.tui.app import TerminalApp
from degentui.tui.chat.screen import ChatScreen

RUNS, FRAMES, TOKENS_A_FRAME = 5, 60, 4


def long_chat(tokens: int) -> list[Event]:
    """One reply that has not ended."""
    saved = read_session(bundled("examples") / "a-healthy-chat.jsonl").events
    sampled = cycle(event for event in saved if isinstance(event, events.Sampled))
    scored = cycle(event for event in saved if isinstance(event, events.Scored))
    chat = saved[:2]
    for index in range(tokens):
        chat.append(structs.replace(next(sampled), branch=0, index=index))
        chat.append(structs.replace(next(scored), branch=0, index=index))
    return chat


class _Feed:
    """In the engine's place, it has a few tokens ready at each frame."""

    session_path = None

    def __init__(self) -> None:
        self.waiting: list[Event] = []

    def start(self) -> None: ...

    def send(self, command: Command) -> None: ...

    def skip(self) -> None: ...

    def drain(self) -> list[Event | Status]:
        ready, self.waiting = self.waiting[: 2 * TOKENS_A_FRAME], self.waiting[2 * TOKENS_A_FRAME :]
        return list(ready)


async def _frame_seconds(tokens: int) -> float:
    chat, feed = long_chat(tokens + FRAMES * TOKENS_A_FRAME), _Feed()
    app = TerminalApp(lambda: ChatScreen(feed, "", chat[: 2 + 2 * tokens]), "dark")
    async with app.run_test(size=(100, 30)):
        await asyncio.sleep(1)
        feed.waiting, start = chat[2 + 2 * tokens :], time.process_time()
        while feed.waiting:
            await asyncio.sleep(0.1)
        return (time.process_time() - start) / FRAMES


def frame() -> Iterator[Row]:
    pairs = [[asyncio.run(_frame_seconds(tokens)) for tokens in (1000, 100_000)] for _ in range(2)]
    small, large = (1000 * statistics.fmean(side) for side in zip(*pairs, strict=True))
    yield Row(
        "A frame at 100,000 tokens", f"{large:.1f} ms", f"at 1,000: {small:.1f}", large / small, most=1.5
    )


def _shown_after(pattern: str, *arguments: object) -> float:
    with Terminal(*arguments) as terminal:
        return terminal.wait_for(pattern) - terminal.started


def start() -> Iterator[Row]:
    importing = median_of(
        RUNS, lambda: seconds(lambda: run(sys.executable, "-c", "import torch, transformers"))
    )
    helping = median_of(RUNS, lambda: seconds(lambda: run(*COMMAND, "--help")))
    painting = median_of(RUNS, lambda: _shown_after("Try one", "chat"))
    against = f"importing torch and transformers: {importing:.2f}"
    yield Row("`--help`", f"{helping:.2f} s", against, helping / importing, most=0.15)
    yield Row("The chat's first paint", f"{painting:.2f} s", against, painting / importing, most=0.25)


def replay() -> Iterator[Row]:
    records = [row.fields for row in read_rows(bundled("examples") / "nine-replies.jsonl")]
    with tempfile.TemporaryDirectory() as folder:
        short, long, many = (Path(folder, f"{name}.jsonl") for name in ("short", "long", "many"))
        short.write_bytes(encode_session(long_chat(4000)))
        long.write_bytes(encode_session(long_chat(100_000)))
        write_records(many, islice(cycle(records), 3000))
        opening = median_of(RUNS, lambda: _shown_after("4,000 tokens", "replay", short))
        yield Row("`replay`: a chat of 4,000 tokens shows", "", "", opening, most=0.7, unit=" s")
        listing = median_of(RUNS, lambda: _shown_after("With a loop", "replay", many))
        yield Row(
            "3,000 replies are listed", f"{many.stat().st_size / 1e6:.0f} MB", "", listing, most=2, unit=" s"
        )
        with Terminal("replay", long) as terminal:
            terminal.wait_for("true label")
            waits = []
            for _ in range(15):
                terminal.read(0.2)
                asked = time.perf_counter()
                terminal.type(",")
                waits.append(terminal.wait_for(r"Token \d") - asked)
        with Terminal("replay", long, size=(200, 50), env={"COLORTERM": "truecolor"}) as terminal:
            terminal.wait_for("true label")
            terminal.type("+++++ ")
            terminal.read(2)
            traffic = terminal.read(10) / 10 / 1000
        yield Row("Written to a large terminal, at 1,280 tok/s", "", "", traffic, most=30, unit=" KB/s")
        yield Row(
            "A seek at 100,000 tokens, from key to screen",
            "",
            "",
            1000 * statistics.median(waits),
            most=50,
            unit=" ms",
        )
