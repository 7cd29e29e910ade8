"""Which of the chat's actions apply now."""

from typing import TYPE_CHECKING

from degentui.tui.cursor import PROMPT

if TYPE_CHECKING:
    from degentui.tui.chat.screen import ChatScreen


def applies(chat: "ChatScreen", name: str) -> bool:
    box, reply, cursor = chat.prompt_box, chat.conversation.last, chat.transcript.cursor
    loaded, is_open = chat.state.loaded, bool(cursor) or chat.dial is not None
    # An edit is for the turns as they stand, so nothing may change them under it.
    can_change = loaded and reply is not None and not chat.editing
    among_examples = chat.examples.display and box.is_empty and not box.is_recalling
    match name.rstrip("12345"):
        case "complete":
            return bool(chat.candidates)
        case "close":
            return is_open or bool(chat.editing)
        case "skip":
            return chat.state.can_skip
        case "hotter" | "cooler" | "settings" | "temperature" | "on-loop":
            return loaded
        case "system" | "sessions":
            return loaded and not chat.editing
        case "halt":
            return loaded and reply is not None and reply.finish is None
        case "carry-on":
            return can_change and reply is not None and reply.can_continue
        case "resample" | "new" | "next-branch" | "previous-branch" | "tokens":
            return can_change
        case "edit" | "regenerate":  # with text in the box, these keys are the box's own
            return can_change and bool(cursor or box.is_empty)
        case "undo":
            return applies(chat, "edit") and bool(chat.conversation.turns[chat.turn].replaced)
        case "copy" | "export":
            return reply is not None
        case "cursor-left" | "cursor-right":
            return is_open
        case "cursor-up":
            return is_open or (among_examples and bool(chat.examples.highlighted))
        case "cursor-down":
            return is_open or among_examples
        case "earlier-prompt":
            return not chat.editing and box.at_edge(1)
        case "later-prompt":
            return box.is_recalling and box.at_edge(-1)
        case "cursor-to-prompt" | "cursor-to-end":
            return bool(cursor)
        case "pick-":
            return can_change and cursor is not None and cursor.token != PROMPT
    return True
