"""Repetition that a prompt asks for: so many copies of something, or its own text back."""

import re

from degentui.repetition.copying import Copy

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
FOREIGN_TIMES = r"(?:mal|fois|veces|volte|vezes|keer|\u0440\u0430\u0437\u0430?)\b|[遍次回번]"
TIMES = rf"(?:times|copies|repeats|repetitions|identical|zeros|zeroes|ones)\b|{FOREIGN_TIMES}"
# "5 times as many" and "5 times 7" are arithmetic, and so is LaTeX's \times, which cannot match.
REQUEST = re.compile(rf"({NUMBER})[ -]?(?:{TIMES})(?! (?:as|more|less|that|table|\d))", re.IGNORECASE)
FILLED = re.compile(
    rf"\b(?:(?:array|list|vector|row|string) (?:of|with)|length|size) (?:exactly )?({NUMBER})", re.IGNORECASE
)
# Numbers are read as words in English only. Another language's request quotes its line, and gets a guess.
FOREIGN_REQUEST, QUOTE, GUESSED_COPIES = re.compile(FOREIGN_TIMES), re.compile('["«„“「]'), 32
LETTERS = re.compile(r"[^\W\d_]+")
SHORTEST_ECHO = 16
SLACK = 1.25  # models count badly, and a few copies too many are no loop


class Request:
    """Follows one reply, a token at a time."""

    def __init__(self, prompt: str) -> None:
        self._prompt, self._folded = prompt, prompt.casefold()
        self._copies = requested_copies(prompt)
        self._texts: list[str] = []
        self.echoed = 0  # how many of the latest tokens stand in the prompt

    def covers(self, text: str, exact: Copy, loose: Copy) -> bool:
        """True if the reply's next token is part of what was asked for."""
        self._texts.append(text)
        self.echoed += 1
        while self.echoed and "".join(self._texts[-self.echoed :]) not in self._prompt:
            self.echoed -= 1
        return self.echoed >= max(exact.run, SHORTEST_ECHO) or self._is_requested(loose)

    def _is_requested(self, copy: Copy) -> bool:
        if not 0 < copy.copies <= SLACK * self._copies:
            return False
        unit = "".join(self._texts[-copy.period :]).casefold()
        return all(word in self._folded for word in LETTERS.findall(unit))


def requested_copies(prompt: str) -> int:
    """The most that it names, or 0."""
    guess = GUESSED_COPIES if FOREIGN_REQUEST.search(prompt) and QUOTE.search(prompt) else 0
    return max(map(_value, REQUEST.findall(prompt) + FILLED.findall(prompt)), default=guess)


def _value(number: str) -> int:
    if number[0].isdigit():
        return int(number.replace(",", ""))
    total = 0
    for word in re.split("[ -]", number.casefold()):
        value = NUMBER_WORDS.get(word, 0)
        total = total * value if total and (value >= 100 or word == "dozen") else total + value
    return total
