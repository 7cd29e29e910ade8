import gc
import re
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from degentui.api import UserError, watch
from tests import tiny
from tests.probe.checkpoints import save_prewarn

PROMPTS = ["Name a river.", "And a rather longer question?"]


@pytest.fixture
def loaded(tiny_folder):
    tokenizer = AutoTokenizer.from_pretrained(tiny_folder, padding_side="left", pad_token="<|end|>")
    return AutoModelForCausalLM.from_pretrained(tiny_folder, dtype=torch.float32), tokenizer


@pytest.fixture(params=["frozen", "adapted", "PREWARN"])
def watcher(request, loaded, tiny_model, tiny_folder, tmp_path):
    if request.param == "PREWARN":
        return watch(*loaded, save_prewarn(tmp_path, tiny_folder, taus=(0.75, 0.5, 0.5)))
    make = tiny.adapted_probe if request.param == "adapted" else tiny.alarming_probe
    return watch(*loaded, tiny.saved(make(tiny_model), tmp_path))


def generate(loaded, prompts, criteria, **options):
    model, tokenizer = loaded
    chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
    inputs = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    written = model.generate(
        **inputs, do_sample=False, max_new_tokens=30, stopping_criteria=criteria, **options
    )
    return written[:, inputs["input_ids"].shape[1] :].tolist()


def test_streaming_scoring_and_stopping_share_one_alarm_and_leave_the_model_alone(watcher, loaded):
    unwatched, stopper = generate(loaded, PROMPTS, []), watcher.stopping_criterion(*PROMPTS)
    stopped = generate(loaded, PROMPTS, [stopper])
    for row, prompt in enumerate(PROMPTS):
        tokens = list(watcher.stream(prompt, temperature=0, max_tokens=30))
        record = watcher.score(prompt, unwatched[row])
        assert [token.id for token in tokens] == unwatched[row]
        assert [token.risk for token in tokens] == pytest.approx(record["risks"], abs=1e-4)
        assert stopper.risks[row] == pytest.approx(record["risks"][: len(stopper.risks[row])], abs=1e-4)
        alarm = next((at for at, token in enumerate(tokens) if token.alarm), None)
        assert stopper.alarm_at[row] == record["alarm_at"] == alarm
        kept = [token_id for token_id in stopped[row] if token_id != tiny.END]
        assert kept == unwatched[row][: None if alarm is None else alarm + 2]
    del stopper
    gc.collect()
    model = loaded[0]
    assert all(weight.requires_grad for weight in model.parameters())
    assert not any(part._forward_hooks for part in model.modules())


def test_the_alarm_stops_a_stream_when_asked_to(loaded, tiny_model, tmp_path):
    watcher = watch(*loaded, tiny.saved(tiny.alarming_probe(tiny_model), tmp_path))
    assert [token.alarm for token in watcher.stream("hi", on_loop="stop")] == [False] * 7 + [True]


def test_misuse_is_an_error_and_never_a_wrong_result(loaded):
    watcher = watch(*loaded, fit=False)
    used = watcher.stopping_criterion(PROMPTS[0])
    generate(loaded, PROMPTS[:1], [used])
    for prompts, stopper, options in [
        (PROMPTS[:1], used, {}),
        (PROMPTS, watcher.stopping_criterion(PROMPTS[0]), {}),
        (PROMPTS[:1], watcher.stopping_criterion(PROMPTS[0]), {"num_beams": 2}),
    ]:
        with pytest.raises(UserError, match="one call of generate"):
            generate(loaded, prompts, [stopper], **options)
    for prompt, completion in [
        ([{"role": "assistant", "content": "a"}], "b"),
        ([{"text": "a"}], "b"),
        ("a", ""),
    ]:
        with pytest.raises(UserError):
            watcher.score(prompt, completion)
    with pytest.raises(UserError, match="eval"):
        watch(loaded[0].train(), loaded[1])


def test_the_manuals_examples_run(first_launch, tiny_folder):
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall("```python\n(.*?)```", page, re.DOTALL))
    names = {}
    exec(code.replace("HuggingFaceTB/SmolLM2-360M-Instruct", tiny_folder.as_posix()), names)
    assert names["record"]["scored_by"]["probe"] == "fitted at first launch"
    assert names["stopper"].risks[0]
