import pytest

from degentui.engine.recovery import departure
from degentui.records.conversation import Reply
from degentui.records.settings import Sampling


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("1. Aare\n2. Saar\n3. Saar\n4. Saar\n5. Saar\n", "1. Aare\n2. Saar\n3. "),
        ("so 2, 2, 2, 2, 2, 2", "so 2,"),
        ("the same words here, then others, and the same words", None),
    ],
)
def test_a_loop_is_left_at_its_first_word_even_before_any_alarm(text, kept):
    reply = Reply(0, "hi", 1, Sampling(), token_ids=[*map(ord, text)], tokens=[*text])
    assert departure(reply) == (kept and len(kept))
