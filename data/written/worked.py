"""Worked calculations, a line per step, so that the arithmetic in a reply is right."""

from collections.abc import Callable, Iterator
from itertools import product
from math import isqrt


def euclid(a: int, b: int) -> Iterator[str]:
    while b:
        yield f"{a} = {a // b} × {b} + {a % b}"
        a, b = b, a % b


def long_division(dividend: int, divisor: int) -> Iterator[str]:
    rest = 0
    for step, digit in enumerate(str(dividend), 1):
        part = rest * 10 + int(digit)
        times, rest = divmod(part, divisor)
        yield f"{step}. Bring down {digit} to get {part}. {part} ÷ {divisor} = {times}, remainder {rest}."


def trial_division(number: int) -> Iterator[str]:
    for divisor in range(2, isqrt(number) + 1):
        if all(divisor % smaller for smaller in range(2, divisor)):
            rest = number % divisor
            yield f"- Try {divisor}: remainder {rest}, so {'no' if rest else 'yes'}."
            if not rest:
                return


def bubble_sort(*numbers: int) -> Iterator[str]:
    items = list(numbers)
    for done in range(1, len(items)):
        yield f"\n**Pass {done}**"
        for i in range(len(items) - done):
            left, right = items[i : i + 2]
            items[i : i + 2] = sorted((left, right))
            yield f"- Compare {left} and {right}: {'swap' if left > right else 'keep'} → {items}"


def collatz(n: int) -> Iterator[str]:
    while n > 1:
        yield f"{n} is odd, so 3 × {n} + 1 = {3 * n + 1}" if n % 2 else f"{n} is even, so {n} / 2 = {n // 2}"
        n = 3 * n + 1 if n % 2 else n // 2


def amortise(principal: int, yearly_percent: int, months: int) -> Iterator[str]:
    rate = yearly_percent / 1200
    payment = round(principal * rate / (1 - (1 + rate) ** -months), 2)
    balance = float(principal)
    for month in range(1, months + 1):
        interest = round(balance * rate, 2)
        repaid = balance if month == months else payment - interest
        balance -= repaid
        yield f"| {month} | {repaid + interest:,.2f} | {interest:,.2f} | {repaid:,.2f} | {balance:,.2f} |"


def truth_table(gate: str, inputs: int) -> Iterator[str]:
    rule = {"and": all, "or": any}[gate]
    for bits in product((0, 1), repeat=inputs):
        yield "| " + " | ".join(map(str, (*bits, int(rule(bits))))) + " |"


def fizzbuzz(first: int, last: int, three: str, five: str) -> Iterator[str]:
    for n in range(first, last + 1):
        yield three * (n % 3 == 0) + five * (n % 5 == 0) or str(n)


FUNCTIONS: dict[str, Callable[..., Iterator[str]]] = {
    "euclid": euclid,
    "long_division": long_division,
    "trial_division": trial_division,
    "bubble_sort": bubble_sort,
    "collatz": collatz,
    "amortise": amortise,
    "truth_table": truth_table,
    "fizzbuzz": fizzbuzz,
}
