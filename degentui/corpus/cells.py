"""Column names and values as spreadsheets and data frames leave them."""

import ast
import contextlib
import json
import re
from typing import Any

from degentui.corpus.logs import Fields
from degentui.records.generation import Record

NUMBER_LISTS = frozenset({"logprobs", "scores", "risks", "labels"})
NESTED = NUMBER_LISTS | {"messages", "token_ids", "tokens", "sampling", "scored_by", "chunk_summary"}
LOG_PARTS = frozenset({"request", "response", "body", "choices", "outputs"})
AUTHORS = {"prompt_id": "id", "source_dataset": "source", "generated_text": "completion"}
KNOWN = NESTED | LOG_PARTS | {*Record.__struct_fields__, *AUTHORS, "finish_reason", "custom_id"}
NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
TEXTS = frozenset({"prompt", "completion", "generated_text"})


def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def tidied(row: Fields) -> Fields:
    """Columns that we know may come in any letter case, and flattened to text. Others stay as they are."""
    fields = {}
    for name, value in row.items():
        key = name if name in KNOWN else plain_name(name)
        if key not in KNOWN or (key != name and key in row):
            fields[name] = value
        elif isinstance(value, str) and key not in TEXTS:
            fields[key] = unflattened(value) if key in NESTED | LOG_PARTS else value.strip() or None
        else:
            fields[key] = value
    return fields


def unflattened(text: str) -> Any:
    """A list or an object in a cell. Databases write it as JSON, and pandas as Python."""
    if text.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return json.loads(json.dumps(parse(text.strip())), parse_constant=lambda _: None)
    return text if text.strip() else None


def at_path(value: Any, path: str) -> Any:
    """The value at `a.b.0`, where a name may have dots of its own. Raises KeyError if there is none."""
    if isinstance(value, str):
        value = unflattened(value)
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)} | ({"-1": value[-1]} if value else {})
    if not isinstance(value, dict):
        raise KeyError(path)
    if path in value:
        return value[path]
    named = {plain_name(name): item for name, item in value.items()}
    if plain_name(path) in named:
        return named[plain_name(path)]
    first, dot, rest = path.partition(".")
    if not dot:
        raise KeyError(path)
    return at_path(named[plain_name(first)], rest)


def is_foreign(key: str, value: Any) -> bool:
    """Whether another tool uses one of our names for something else, as in `"tokens": 512`."""
    if key == "version":
        return not re.fullmatch(r"\d+(\.0)?", str(value))
    if key in NUMBER_LISTS and isinstance(value, list):
        return bool(value) and all(_is_no_number(item) for item in value)
    if key in ("source", "model"):
        return not isinstance(value, str)
    if key == "id":
        return not isinstance(value, str | int | float)
    if key == "sampling":
        return not isinstance(value, dict)
    return key in NUMBER_LISTS | {"tokens"} and not isinstance(value, list)


def _is_no_number(item: Any) -> bool:
    return isinstance(item, dict) or (isinstance(item, str) and not NUMBER.fullmatch(item))
