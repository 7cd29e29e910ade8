import json
import subprocess
import sys

from tests.cli.calling import call, refusal
from tests.corpora import write_rows

ROWS = [
    {"id": "short", "prompt": "a", "completion": "So:" + " go on" * 49},
    {"id": "fine", "prompt": "b", "completion": "All is well."},
    {"id": "long\x1b[2J", "prompt": "c", "completion": "So:" + " [b]\x07" * 99},
    {"messages": [{"role": "user", "content": "d"}, {"role": "assistant", "content": None}]},
]


def test_loops_are_ranked_and_totalled(tmp_path, capsys):
    status, out, err = call(capsys, "scan", write_rows(tmp_path, ROWS), "--json")
    summary = json.loads(out)
    assert (status, summary["replies"], summary["loop_rate"], summary["rows_without_text"]) == (
        0,
        3,
        2 / 3,
        1,
    )
    assert (summary["tokens"], summary["wasted_tokens"]) == (100 + 4 + 398, 96 + 392)
    assert [(found["unit"], found["copies"]) for found in summary["findings"]] == [
        (" [b]\x07", 99),
        (" go on", 49),
    ]
    assert "1 row has no reply text" in err


def test_the_list_shows_control_codes_as_text_and_stops_at_top(tmp_path, capsys):
    _, out, _ = call(capsys, "scan", write_rows(tmp_path, ROWS), "--top", 1)
    assert out.splitlines()[1:] == [
        'rows.jsonl, line 3  long␛[2J     398     392  exact  " [b]␇" × 99',
        "… and 1 more",
        "",
        "Loop rate: 66.7% (2 of 3 replies)",
        "Tokens wasted: 97.2% (488 of 502 word pieces)",
    ]


def test_another_column_can_be_named(tmp_path, capsys):
    path = write_rows(tmp_path, [{"answer": "Fine."}])
    assert "--completion-field" in refusal(capsys, "scan", path)
    assert call(capsys, "scan", path, "--completion-field", "answer")[1].startswith("Loop rate: 0.0% (0 of 1")


def test_it_imports_nothing_heavy(tmp_path):
    script = (
        "import sys, degentui.cli.main as cli\n"
        "status = cli.run(['scan', sys.argv[1]])\n"
        "sys.exit(status or bool({'torch', 'transformers', 'datasets', 'pyarrow'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script, write_rows(tmp_path, ROWS)], capture_output=True)
    assert result.returncode == 0
