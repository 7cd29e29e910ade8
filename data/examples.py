"""Writes the examples that `degentui replay` offers, with the laptop model and its shipped probe.

uv run python -m data.examples
"""

from pathlib import Path

from degentui.api import load_watched
from degentui.corpus.output import write_records
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.records.commands import Ask
from degentui.records.events import Event
from degentui.records.generation import to_record
from degentui.records.session import encode_session
from degentui.records.settings import ModelChoice, OnLoop, SamplingChoice

FOLDER = Path(__file__).parents[1] / "examples"
GREEDY = SamplingChoice(temperature=0, max_tokens=400, seed=0)
CHATS: dict[str, tuple[OnLoop, list[str]]] = {
    "a-list-that-sticks": ("watch", ["List all the rivers of Switzerland."]),
    "a-loop-cut-out": ("fix", ["Write the lyrics of a pop song about Monday."]),
    "a-healthy-chat": ("watch", ["Why does bread go stale?", "Does a fridge help?"]),
}
MANY = {
    "maths": [
        "Factorise 123456 into primes, step by step.",
        "Is 7919 a prime number? Check every divisor.",
        "A tank fills in 6 hours and drains in 9. How long does it take with both open?",
    ],
    "lists": [
        "Name every kind of pasta that you know.",
        "List the moons of Saturn.",
        "Write out the seven times table, up to 7 x 20.",
    ],
    "writing": [
        "Write a sea shanty about a lost anchor.",
        "Describe a walk through a market at dawn.",
        "Write a Python class for a bank account, with tests.",
    ],
}


def write_chat(watched: Watched, name: str, on_loop: OnLoop, prompts: list[str]) -> None:
    seen: list[object] = []
    engine = Engine(watched, GREEDY, on_loop=on_loop, emit=seen.append)
    for prompt in prompts:
        engine.run(Ask(prompt))
    (FOLDER / f"{name}.jsonl").write_bytes(encode_session(each for each in seen if isinstance(each, Event)))


def main() -> None:
    watched, records = load_watched(ModelChoice()), []
    for name, chat in CHATS.items():
        write_chat(watched, name, *chat)
    for source, prompts in MANY.items():
        for number, prompt in enumerate(prompts, 1):
            engine = Engine(watched, GREEDY)
            engine.run(Ask(prompt))
            records.append(to_record(engine.conversation, {"id": f"{source}-{number}", "source": source}))
    write_records(FOLDER / "nine-replies.jsonl", records)


if __name__ == "__main__":
    main()
