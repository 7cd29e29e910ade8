import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from degentui.records import events
from tests.chats import STUCK, four_records, records_file, scored_record, session_file, turn, written
from tests.cli.calling import call, read_lines, refusal

HOSTILE = "</script><img src=x onerror=alert(1)>\n```\n# [a](b) | `&lt;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def export(tmp_path, capsys):
    def export(source, name):
        assert call(capsys, "replay", source, "--export", tmp_path / name)[0] == 0
        return (tmp_path / name).read_text(encoding="utf-8")

    return export


@pytest.mark.parametrize("suffix", ["html", "md"])
@pytest.mark.parametrize("many", [False, True])
def test_text_stays_text(export, tmp_path, suffix, many):
    tokens = [HOSTILE, "\x1b[2J\u202e", "end"]
    record = scored_record(HOSTILE, tokens, 0.9, alarm_at=2, source=HOSTILE)
    source = (
        records_file(tmp_path, [record] * 2) if many else session_file(tmp_path, *turn(0, HOSTILE, tokens))
    )
    text = export(source, f"out.{suffix}")
    page = Page(MarkdownIt().enable("table").render(text) if suffix == "md" else text)
    assert f"{HOSTILE}␛[2J\ufffdend" in page.text
    assert ("img" in page.tags, "a" in page.tags and suffix == "md", "\x1b" in text) == (False,) * 3


def test_a_report_counts_flags_and_folds(export, tmp_path):
    source = records_file(tmp_path, four_records())
    text = export(source, "report.md")
    for line in ["Raised the alarm: 2 (50.0%) of 4", "Alarm and label disagree: 2 (50.0%) of 4"]:
        assert line in text
    assert [f"## Row {number}" in text for number in (1, 2, 3, 4)] == [False, True, True, True]
    assert (text.count("tokens of repetition"), "w259" in text) == (2, True)
    assert Page(export(source, "report.html")).text.count("round ") >= 150 + 140  # folded, not dropped


def test_records_pass_through_and_a_chat_becomes_records(export, tmp_path):
    records = [record | {"mine": {"é": [1]}} for record in four_records()]
    export(records_file(tmp_path, records), "same.jsonl")
    assert read_lines(tmp_path / "same.jsonl") == records
    chat = session_file(tmp_path, *turn(0, "one", ["a", "b"], [0.2, 0.4]), *turn(1, "two", ["c"]))
    first, second = map(json.loads, export(chat, "turns.jsonl").splitlines())
    assert (first["prompt"], first["completion"], first["scores"]) == ("one", "ab", [0.2, 0.4])
    assert [message["content"] for message in second["messages"]] == ["one", "ab", "two"]
    assert "Replies: 2" in export(tmp_path / "turns.jsonl", "again.md")


def test_html_has_the_other_attempts_but_no_prompt_that_was_edited_away(export, tmp_path):
    edited = events.Asked("public", 3, turn=0), *written(1, ["first try"])
    again = events.Rewound(1, 0), *written(2, ["second try"])
    page = export(session_file(tmp_path, *turn(0, "private", ["a"]), *edited, *again), "out.html")
    assert [text in page for text in ("second try", "first try", "private")] == [True, True, False]


def test_a_mark_crlf_blank_lines_and_numbers_as_text_change_nothing(export, tmp_path):
    clean = export(records_file(tmp_path, four_records()), "clean.md")
    path = records_file(
        tmp_path, [each | {"scores": list(map(str, each["scores"]))} for each in four_records()]
    )
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert export(path, "odd.md") == clean


def test_nothing_is_overwritten_unasked(tmp_path, capsys):
    source = records_file(tmp_path, four_records())
    (tmp_path / "taken.md").write_text("mine")
    assert "--force" in refusal(capsys, "replay", source, "--export", tmp_path / "taken.md")
    assert "is the input" in refusal(capsys, "replay", source, "--export", source, "--force")
    assert ".html or .md" in refusal(capsys, "replay", source, "--export", tmp_path / "out.pdf")
    assert ((tmp_path / "taken.md").read_text(), len(read_lines(source))) == ("mine", 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer degentui"),
        ({"scores": [0.1, float("nan")] * 150}, "`scores[1]` is NaN"),
        ({"risks": [0.1]}, "`scores` has 300, `risks` has 1"),
        ({"alarm_at": 300}, "`alarm_at` is 300"),
    ],
)
def test_a_bad_row_is_named(tmp_path, capsys, change, message):
    good = scored_record("r", STUCK, 0.5)
    said = refusal(capsys, "replay", records_file(tmp_path, [good, good | change]))
    assert ("line 2" in said, message in said) == (True, True)


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "empty"), ("Dear diary", "line 1"), ('{"a": 1}', "no `")]
)
def test_an_empty_or_wrong_file_is_refused(tmp_path, capsys, text, message):
    (tmp_path / "odd.jsonl").write_text(text)
    assert message in refusal(capsys, "replay", tmp_path / "odd.jsonl")
