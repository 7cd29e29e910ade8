"""Prompts and replies as OpenAI's API and vLLM log them."""

from typing import Any

from degentui.records.events import Finish

Fields = dict[str, Any]

FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "eos"),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use"), "eos"),
    **dict.fromkeys(("length", "max_tokens"), "length"),
    **dict.fromkeys(("abort", "content_filter"), "halted"),
    "repetition": "loop",
    "error": "error",
}


def text_of(content: Any) -> str:
    """The text of a message, or of its content: a string, a list of parts, or null."""
    match content:
        case None:
            return ""
        case str():
            return content
        case list():
            return "".join(map(text_of, content))
        case dict():
            return text_of(content.get("content") or content.get("text"))
    raise ValueError(f"a message holds {content!r} where text should be. Make it a string")


def role_of(message: Any) -> str:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise ValueError("one of its `messages` has no `role`. Write each as {role, content}")
    role: str = message["role"].strip().lower()
    return "system" if role == "developer" else role


def reply_text(message: Any) -> str:
    """With the reasoning that a server has split off, since that is where most loops are."""
    if not isinstance(message, dict):
        return text_of(message)
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return "\n\n".join(filter(None, (text_of(reasoning), text_of(message))))


def asked(row: Fields) -> Fields:
    """The prompt and the model of a logged request."""
    request = _body(row.get("request")) or _body(row.get("body")) or {}
    return {key: request[key] for key in ("prompt", "messages", "model") if request.get(key) is not None}


def answers(row: Fields) -> list[Fields]:
    """Our keys for each choice of a logged response, or nothing if the row is no such log."""
    response = _body(row.get("response")) or _body(row.get("completion")) or row
    choices = response.get("choices") or response.get("outputs")
    if not isinstance(choices, list) or not all(map(_is_choice, choices)) or not choices:
        is_log = "custom_id" in row or "request" in row or row.get("tool_calls") or row.get("choices") == []
        failed = row.get("error") or response.get("error")
        textless = is_log and (failed or row.get("tool_calls") or row.get("response", {}) is None)
        return [{"completion": "", **({"finish": "error"} if failed else {})}] if textless else []
    shared = {"id": row.get("custom_id") or response.get("id"), "model": response.get("model")}
    found = [
        {
            **shared,
            "choice": number if len(choices) > 1 else None,
            "completion": reply_text(choice.get("message") or choice.get("text")),
            "token_ids": choice.get("token_ids"),
            "finish": finish_of(choice),
        }
        for number, choice in enumerate(choices)
    ]
    return [{key: value for key, value in answer.items() if value is not None} for answer in found]


def finish_of(holder: Fields) -> Finish | None:
    return FINISHES.get(str(holder.get("finish_reason")).strip().lower())


def _is_choice(choice: Any) -> bool:
    """A multiple-choice question has `choices` too."""
    return isinstance(choice, dict) and bool(choice.keys() & {"message", "finish_reason", "index", "text"})


def _body(value: Any) -> Fields | None:
    """The batch API wraps a request or a response in one more object."""
    if not isinstance(value, dict):
        return None
    return value["body"] if isinstance(value.get("body"), dict) else value
