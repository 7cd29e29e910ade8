"""What the screen shows while a probe is fitted, and with no probe or one of the authors'."""

import time

from degentui.probe.folder import WEIGHTS
from degentui.records.settings import ModelChoice
from degentui.training import states
from tests import tiny
from tests.probe.checkpoints import save_prewarn
from tests.tui.driving import chatting, screen_text, shows


async def test_a_first_launch_shows_its_figures_and_then_the_gauge(first_launch, tiny_folder):
    async with chatting(ModelChoice(str(tiny_folder)), fit=True) as (screen, _):
        await shows(screen, "caught 14 of 14 runaways")
        await shows(screen, "probe block")


async def test_escape_skips_the_fit_and_the_waiting_prompt_gets_a_text_measure(
    first_launch, tiny_folder, monkeypatch
):
    read_reply = states.read_reply
    monkeypatch.setattr(states, "read_reply", lambda *given: time.sleep(1) or read_reply(*given))
    async with chatting(ModelChoice(str(tiny_folder)), max_tokens=200, fit=True) as (screen, pilot):
        await shows(screen, "Esc skips it")
        await pilot.press(*"hi", "enter", "escape")
        for text in ("Skipped the fit", "text measure, no probe", "coloured by a text"):
            await shows(screen, text)
        reply = screen.conversation.last
        bigrams = list(zip(reply.token_ids, reply.token_ids[1:], strict=False))
        assert reply.heats[-1] == round((len(bigrams) - len(set(bigrams))) / 255, 3) > 0
        assert set(reply.scores) == {None}


async def test_the_gauge_names_a_prewarn_probe(tiny_folder, tmp_path):
    probe = save_prewarn(tmp_path / "probe", tiny_folder, taus=(1.0000001, 0.5, 0.5))
    async with chatting(ModelChoice(str(tiny_folder)), probe, max_tokens=5) as (screen, pilot):
        await shows(screen, "never alarms")
        await pilot.press(*"hi", "enter")
        await shows(screen, "5 tokens")
        assert ("loop ahead (PREWARN)" in screen_text(screen), "repetition" in screen_text(screen)) == (
            True,
            False,
        )


async def test_the_chat_survives_a_damaged_probe(tiny_folder, tiny_model, tmp_path):
    probe = tiny.saved(tiny.random_probe(tiny_model), tmp_path / "probe")
    (probe / WEIGHTS).write_bytes(b"")
    async with chatting(ModelChoice(str(tiny_folder)), probe, max_tokens=5) as (screen, pilot):
        await shows(screen, "damaged")
        await pilot.press(*"hi", "enter")
        await shows(screen, "5 tokens")
