"""The pages, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.chats import four_records, records_file
from tests.cli.calling import call

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not BROWSER, reason="no chromium on PATH")


@pytest.fixture
def visit():
    """No page may fail, or ask for anything but itself."""
    troubles = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request.url))
        yield lambda path: page.goto(path.as_uri()) and page
    assert troubles == []


def test_a_report_sorts_shows_values_and_recolours(visit, tmp_path, capsys):
    call(capsys, "replay", records_file(tmp_path, four_records()), "--export", tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.get_by_role("button", name="peak").click()
    assert page.locator("td:nth-child(2)").all_inner_texts() == ["caught", "false", "missed", "calm"]
    token = page.locator("#row-3 [data-v]").nth(4)
    token.hover()
    assert page.locator("#tip").inner_text() == 'token 4 "round "\nscore 0.300\nrisk 0.000\nlabel 0.992'
    page.select_option("#measure", label="label")
    assert token.get_attribute("class") == "h9"


def test_pointing_at_a_token_finds_it_in_every_scatter(visit, tmp_path, tiny_folder, capsys):
    source = records_file(tmp_path, [{"prompt": "hi", "id": "<b>x</b>", "completion": "One <b>two</b>"}])
    call(capsys, "explore", source, "--model", tiny_folder, "--export", tmp_path / "geometry.html")
    page = visit(tmp_path / "geometry.html")
    page.locator("#scatters .point").first.hover(force=True)
    page.wait_for_function("document.querySelectorAll('#scatters .hovertext').length == 3")
    [label] = set(page.locator("#scatters .hovertext").all_text_contents())
    assert label.startswith('"O"token 0 of <b>x</b>')
