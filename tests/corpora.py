"""Made-up replies, in which a random-weight model can tell loops by their letters."""

import json
import string


def varied_row(rng):
    text = "".join(rng.choices(string.ascii_letters, k=300))
    return {"prompt": f"question {rng.random()}", "completion": text, "finish": "eos"}


def looping_row(rng):
    unit = "".join(rng.sample("0123456", 5))
    return {"prompt": f"question {rng.random()}", "completion": "So " + unit * 60, "finish": "length"}


def write_rows(folder, rows):
    path = folder / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
