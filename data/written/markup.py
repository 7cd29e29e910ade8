"""The notation that keeps repetitive examples short in their files.

    ⟦body¦values⟧       the body once per value, one to a line; ⟦body¦values¦separator⟧ otherwise
    values              a range `1..20` or `0..100..5`, bound to n; or records `x|y;z|w`, whose
                        fields are bound to a, b, c, d and whose position is bound to n
    ⟨n*2⟩, ⟨a:>8⟩       arithmetic, with an optional format: a format spec, `title` or `upper`
    ⟨?x|y⟩, ⟨?1..9⟩     a seeded random choice
    ⟪name x|y⟫          the output of a function in `worked` or `layouts`
    ⟅text⟆              in a prompt, a passage that the reply repeats with ⟪echo⟫ or ⟪echo old|new⟫
    ↵                   a line break

Loops end in a form of their own: see `collapse`.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from . import layouts, worked

Names = Mapping[str, str | int]

OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
CASES = {"title": str.title, "upper": str.upper}
FUNCTIONS = worked.FUNCTIONS | layouts.FUNCTIONS


def _evaluate(node: ast.expr, names: Names) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names[name]
        case ast.BinOp(left, op, right):
            return OPERATORS[type(op)](_evaluate(left, names), _evaluate(right, names))
    raise ValueError(f"not arithmetic: {ast.unparse(node)}")


def _range(text: str) -> range | None:
    found = re.fullmatch(r"(-?\d+)\.\.(-?\d+)(?:\.\.(-?\d+))?", text)
    if not found:
        return None
    step = int(found[3] or 1)
    return range(int(found[1]), int(found[2]) + (1 if step > 0 else -1), step)


def _typed(text: str) -> str | int:
    return int(text) if re.fullmatch(r"0|[1-9][0-9]*", text) else text


def fill(body: str, names: Names, rng: Random) -> str:
    """Replace the ⟨fields⟩ of one copy of a body."""

    def field(found: re.Match[str]) -> str:
        if found[1].startswith("?"):
            options = found[1][1:]
            return str(rng.choice(_range(options) or options.split("|")))
        expression, _, spec = found[1].partition(":")
        value = _evaluate(ast.parse(expression, mode="eval").body, names)
        return CASES[spec](value) if spec in CASES else format(value, spec)

    return re.sub("⟨(.*?)⟩", field, body).replace("↵", "\n")


def _bindings(values: str) -> list[Names]:
    if numbers := _range(values):
        return [{"n": n} for n in numbers]
    return [
        {"n": n, **dict(zip("abcd", map(_typed, record.split("|")), strict=False))}
        for n, record in enumerate(values.split(";"), 1)
    ]


def expand(text: str, rng: Random) -> str:
    """Expand repeats, innermost first, and then function calls."""

    def repeat(found: re.Match[str]) -> str:
        body, values, *separator = found[1].split("¦")
        return (separator or ["\n"])[0].join(fill(body, names, rng) for names in _bindings(values))

    def call(found: re.Match[str]) -> str:
        return "\n".join(FUNCTIONS[found[1]](*map(_typed, found[2].split("|"))))

    count = 1
    while count:
        text, count = re.subn("⟦([^⟦⟧]*)⟧", repeat, text)
    return re.sub(r"⟪(\w+) (.*?)⟫", call, text).replace("↵", "\n")


def expand_exchange(prompt: str, reply: str, rng: Random) -> tuple[str, str]:
    """Expand a prompt and its reply, which may echo the prompt's marked passage."""
    before, _, rest = expand(prompt, rng).partition("⟅")
    passage, _, after = rest.partition("⟆")

    def echo(found: re.Match[str]) -> str:
        return passage.replace(found[1], found[2]) if found[1] else passage

    return before + passage + after, expand(re.sub(r"⟪echo(?: (.*?)\|(.*?))?⟫", echo, reply), rng)
