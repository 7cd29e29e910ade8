import asyncio
import dataclasses
from contextlib import asynccontextmanager

from degentui.cli.chat import ChatPlan, build_chat
from degentui.corpus.rows import FieldMapping
from degentui.records.settings import SamplingChoice
from degentui.tui.app import TerminalApp
from degentui.tui.replay.library import screen_for


@asynccontextmanager
async def chatting(choice, probe=None, size=(100, 30), max_tokens=None, fit=False, **options):
    plan = ChatPlan(choice, probe, SamplingChoice(max_tokens=max_tokens, seed=0), fit=fit, theme="dark")
    app, engine = build_chat(dataclasses.replace(plan, **options))
    try:
        async with app.run_test(size=size) as pilot:
            yield app.screen, pilot
    finally:
        engine.stop(patience=60)


@asynccontextmanager
async def showing(screen, size=(100, 30), theme="dark"):
    app = TerminalApp(screen, theme)
    async with app.run_test(size=size) as pilot:
        await pilot.pause()
        yield app.screen, pilot


def replaying(path, **options):
    return showing(screen_for(path, FieldMapping()), **options)


async def until(condition, seconds=120):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


def strips(shown):
    """Of whichever screen is on top."""
    return shown.app.screen._compositor.render_strips()


def screen_text(app):
    return "\n".join(strip.text for strip in strips(app))


def background_of(app, text):
    segment = next(segment for strip in strips(app) for segment in strip if text in segment.text)
    return segment.style.bgcolor.triplet.hex


async def shows(app, text, seconds=60):
    try:
        await until(lambda: text in screen_text(app), seconds)
    except TimeoutError:
        raise AssertionError(f"{text!r} never showed in:\n{screen_text(app)}") from None
