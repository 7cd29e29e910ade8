"""The marks around a reply's thinking. They stay in its text, even where they are special tokens."""

from tokenizers import Tokenizer

from degentui.records.events import Message

MARKS = {"<|inner_prefix|>": "<|inner_suffix|>", "<think>": "</think>"}  # in Apertus, and in other families


def mark_texts(tokenizer: Tokenizer) -> dict[int, str]:
    ids = {mark: tokenizer.token_to_id(mark) for mark in (*MARKS, *MARKS.values())}
    return {token_id: mark for mark, token_id in ids.items() if token_id is not None}


def without_thinking(message: Message) -> Message:
    """Such models are trained to see only the answers of earlier turns."""
    for opening, closing in MARKS.items():
        if message.role == "assistant" and message.content.startswith(opening) and closing in message.content:
            return Message(message.role, message.content.partition(closing)[2].lstrip("\n"))
    return message
