"""When a reply ends."""

from collections.abc import Sequence

from degentui.model.loading import Model
from degentui.records.events import Finish


def finish_of(model: Model, prompt_size: int, reply_ids: Sequence[int], limit: int) -> Finish | None:
    if reply_ids and reply_ids[-1] in model.stop_ids:
        return "eos"
    if prompt_size + len(reply_ids) >= model.context_size:
        return "context"
    return "length" if len(reply_ids) >= limit else None
