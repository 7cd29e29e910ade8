"""The engine beside plain transformers."""

from degentui.engine.engine import Engine
from degentui.records.commands import Ask
from degentui.records.settings import SamplingChoice

GREEDY = SamplingChoice(temperature=0, max_tokens=60)
PROMPTS = ["Name three rivers in Europe. 🌍", "Which of them is the longest?", "Say that in French."]


def assert_chat_equals_generate(watched):
    engine, messages = Engine(watched, GREEDY), []
    tokenizer, network = watched.model.tokenizer, watched.model.network
    for prompt in PROMPTS:
        reply = engine.run(Ask(prompt))
        messages.append({"role": "user", "content": prompt})
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        written = network.generate(**inputs, do_sample=False, max_new_tokens=60, use_cache=True)
        expected = written[0, inputs["input_ids"].shape[1] :]
        assert reply.token_ids == expected.tolist()
        assert reply.text.rstrip("�") == tokenizer.decode(expected, skip_special_tokens=True).rstrip("�")
        messages.append({"role": "assistant", "content": reply.text})
