"""Made-up replies, in which a random-weight model can tell loops by their letters."""

import json
import random
import string


def varied_row(rng):
    text = "".join(rng.choices(string.ascii_letters, k=300))
    return {"prompt": f"question {rng.random()}", "completion": text, "finish": "eos"}


def looping_row(rng):
    unit = "".join(rng.sample("0123456", 5))
    return {"prompt": f"question {rng.random()}", "completion": "So " + unit * 60, "finish": "length"}


def mixed_rows(each, seed=0, **keys):
    rng = random.Random(seed)
    return [make(rng) | keys for make in (looping_row, varied_row) for _ in range(each)]


def write_rows(folder, rows, name="rows.jsonl"):
    path = folder / name
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
