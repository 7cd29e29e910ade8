"""How many copies of something a prompt asks for."""

import re

UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: n for n, word in enumerate([*UNITS.split(), "seventeen", "eighteen", "nineteen"], 2)},
    **{word: 10 * n for n, word in enumerate(TENS.split(), 2)},
    "one": 1,
    "dozen": 12,
    "hundred": 100,
    "thousand": 1000,
}
WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
NUMBER = rf"(?<![\d.])\d{{1,4}}(?:,000)?|\b(?:{WORD})(?:[ -](?:{WORD})){{0,2}}"
TIMES = (
    r"(?:times|copies|repeats|repetitions|identical|zeros|zeroes|ones|mal|fois|veces|volte|vezes|keer|раза?)\b"
    r"|[遍次回번]"
)
# "5 times as many" and "5 times 7" are arithmetic, and so is LaTeX's \times, which cannot match.
REQUEST = re.compile(rf"({NUMBER})[ -]?(?:{TIMES})(?! (?:as|more|less|that|table|\d))", re.IGNORECASE)


def requested_copies(prompt: str) -> int:
    """The most that it names, or 0."""
    return max((_value(number) for number in REQUEST.findall(prompt)), default=0)


def _value(number: str) -> int:
    if number[0].isdigit():
        return int(number.replace(",", ""))
    total = 0
    for word in re.split("[ -]", number.casefold()):
        value = NUMBER_WORDS.get(word, 0)
        total = total * value if total and (value >= 100 or word == "dozen") else total + value
    return total
