"""From anyone's columns to the generation record's."""

import contextlib
import math
from typing import Any, NamedTuple

import msgspec

from degentui.corpus import logs
from degentui.corpus.cells import AUTHORS, KNOWN, at_path, is_foreign, plain_name, tidied, unflattened
from degentui.corpus.logs import Fields
from degentui.corpus.sources import split_named
from degentui.limits import DEEPEST, TOO_DEEP
from degentui.records.generation import PER_TOKEN, REPLY_KEYS, Record

TYPED = ("version", "degenerating", "alarm_at", "loop_start", "loop_starts_at_char", "token_ids", "labels")
HOLDERS = (dict, list)
YES_NO = {"yes": True, "no": False}


class FieldMapping(NamedTuple):
    """Where the user says that the prompt and the reply are."""

    prompt: str | None = None
    completion: str | None = None

    def is_column(self, name: str) -> bool:
        mapped = {plain_name(part) for path in self if path for part in (path, path.partition(".")[0])}
        return plain_name(name) in KNOWN | mapped


def normalised(row: Fields, mapping: FieldMapping) -> list[Fields]:
    """The row with our keys added, once for each reply in it. Doing it again changes nothing."""
    fields = tidied(row)
    for theirs, ours in AUTHORS.items():
        if theirs in fields and fields.get(ours) is None:
            fields[ours] = fields[theirs]
    _take_authors_labels(fields)
    _check_depth(fields)
    if fields.get("prompt") is None and fields.get("messages") is None:
        fields = _filled(fields, logs.asked(fields))
    answered = isinstance(fields.get("completion"), str) or mapping.completion
    answers = [] if answered else logs.answers(fields)
    replies = [_filled(fields, answer) | {"completion": answer["completion"]} for answer in answers]
    return [_with_texts(reply, mapping) for reply in replies or [fields]]


def _check_depth(fields: Fields) -> None:
    """A list for each token holds one kind of thing, and going through them all would double the reading."""
    level = [
        value[:1] if key in PER_TOKEN and isinstance(value, list) else value for key, value in fields.items()
    ]
    for _ in range(DEEPEST):
        holders = [
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, HOLDERS)
        ]
        if not holders:
            return
        level = [value for holder in holders for value in holder]
    raise ValueError(TOO_DEEP)


def _filled(fields: Fields, found: Fields) -> Fields:
    return fields | {key: value for key, value in found.items() if fields.get(key) is None}


def _take_authors_labels(fields: Fields) -> None:
    """`chunk_summary` becomes `labels`, which says the same in a tenth of the memory."""
    summary = fields.get("chunk_summary")
    if not isinstance(summary, list):
        return
    if any(isinstance(token, dict) and "repetition" not in token for token in summary):
        raise ValueError("its `chunk_summary` has a token with no `repetition`. Add it, or remove the column")
    del fields["chunk_summary"]
    if fields.get("labels") is None and fields.get("token_ids") is None:
        fields["labels"] = [token["repetition"] if isinstance(token, dict) else token for token in summary]


def _with_texts(given: Fields, mapping: FieldMapping) -> Fields:
    fields = dict(given)
    if mapping.completion:
        fields.pop("completion", None)
        with contextlib.suppress(KeyError):
            reply = logs.reply_text(_text_or_chat(at_path(given, mapping.completion)))
            if given.get("completion") not in (None, reply):  # the rest describes another reply
                fields = {key: value for key, value in fields.items() if key not in REPLY_KEYS}
            fields["completion"] = reply
    elif isinstance(fields.get("completion"), list | dict):
        fields["completion"] = logs.reply_text(fields["completion"])
    if mapping.prompt:
        if not mapping.completion:
            _split_off_reply(fields)
        fields = {key: value for key, value in fields.items() if key not in ("prompt", "messages")}
        with contextlib.suppress(KeyError):
            fields["prompt"] = _text_or_chat(at_path(given, mapping.prompt))
    if _is_chat(fields.get("prompt")):
        chat = fields.pop("prompt")
        fields["messages"] = fields.get("messages") or chat
    elif isinstance(prompts := fields.get("prompt"), list) and len(prompts) == 1:  # a batch of one
        fields["prompt"] = prompts[0]
    if "completion" in fields or not mapping.completion:
        _split_off_reply(fields)
    if fields.get("finish") is None and (finish := logs.finish_of(fields)):
        fields["finish"] = finish
    return fields


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)


def _text_or_chat(value: Any) -> Any:
    if isinstance(value, str):
        return chat if _is_chat(chat := unflattened(value)) else value
    return str(value) if isinstance(value, int | float) else value


def _split_off_reply(fields: Fields) -> None:
    """A chat that ends with the assistant's turn holds its own reply."""
    messages = fields.get("messages")
    if isinstance(messages, list) and messages and logs.role_of(messages[-1]) == "assistant":
        reply = logs.reply_text(messages[-1])
        if fields.get("completion") is None or (reply and fields["completion"] == reply):
            calls = {"tool_calls": messages[-1]["tool_calls"]} if messages[-1].get("tool_calls") else {}
            fields.update(calls, messages=messages[:-1], completion=reply)


def checked(fields: Fields) -> Record:
    """Raises ValueError for a value that cannot be used. Respells those that can, in `fields` too."""
    if isinstance(finish := fields.get("finish"), str):
        fields["finish"] = logs.FINISHES.get(finish.lower(), finish.lower())
    if isinstance(split := fields.get("split"), str) and split_named(split):
        fields["split"] = split_named(split)
    ours = {
        key: value
        for key in Record.__struct_fields__
        if (value := fields.get(key)) is not None and not is_foreign(key, value)
    }
    ours["split"] = split_named(str(ours.get("split")))
    expect = str(ours.pop("expect", "")).lower()
    if expect in ("alarm", "quiet"):
        ours["expect"] = expect
    if isinstance(flag := ours.get("degenerating"), str):
        ours["degenerating"] = YES_NO.get(flag.lower(), flag)
    if isinstance(messages := ours.get("messages"), list):
        ours["messages"] = [{"role": logs.role_of(turn), "content": logs.text_of(turn)} for turn in messages]
    try:
        record = msgspec.convert(ours, Record, strict=False)  # data frames turn 5 into 5.0 or "5"
    except msgspec.ValidationError as error:
        cause = _missing_number(ours) or str(error).replace("`$.", "`")
        raise ValueError(f"{cause}. Correct the row, or remove it") from error
    fields.update({key: getattr(record, key) for key in TYPED if key in ours})
    return record


def _missing_number(fields: Fields) -> str | None:
    """JSON's NaN has been read as null by now."""
    for key in ("scores", "risks", "logprobs"):
        for index, value in enumerate(values if isinstance(values := fields.get(key), list) else ()):
            if value is None or (isinstance(value, float) and math.isnan(value)):
                return f"`{key}[{index}]` is NaN or null, not a number"
    return None
