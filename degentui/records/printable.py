"""Makes text from a user, a model or a file safe to put on a terminal."""

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
CONTROL_PICTURES = 0x2400

_VISIBLE = {
    **{code: chr(CONTROL_PICTURES + code) for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: "\N{SYMBOL FOR DELETE}",
    **dict.fromkeys(range(0x80, 0xA0), REPLACEMENT),  # C1 controls
    **dict.fromkeys([*range(0x2028, 0x202F), *range(0x2066, 0x206A)], REPLACEMENT),  # breaks, bidi overrides
    **dict.fromkeys(range(0xD800, 0xE000), REPLACEMENT),  # lone surrogates
}


def printable(text: str) -> str:
    """Swaps each control character but newline and tab for one visible character."""
    return text.translate(_VISIBLE)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "↵").replace("\t", " ")
