"""Decoding beside llama.cpp, on the same weights at 8 bits. It needs `llama-bench` on PATH."""

import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gguf
import torch

from benchmarks.speed.decoding import answer, our_rate
from benchmarks.speed.measuring import PROMPTS, Row, faster, laptop_model, run, stock_model

Q8_0 = gguf.GGMLQuantizationType.Q8_0


def beside_llama_cpp() -> Iterator[Row]:
    if not shutil.which("llama-bench"):
        print("Left out: llama-bench is not on PATH. conda-forge's llama.cpp has it.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        _write_gguf(path := Path(folder, "model.gguf"))
        bench = ["llama-bench", "-m", path, "-t", torch.get_num_threads(), "-p", 0, "-n", 128, "-d", 64]
        replies, rates = [], []
        for prompt in PROMPTS:
            replies.append(answer(laptop_model(), prompt, 0))
            rates.append(json.loads(run(*bench, "-r", 1, "-ngl", 0, "-o", "json"))[0]["avg_ts"])
    yield faster(
        "Decoding, greedy", our_rate(replies), "llama.cpp, Q8_0", statistics.harmonic_mean(rates), 1.5
    )


def _write_gguf(path: Path) -> None:
    """For timing only: it has no vocabulary, and its heads are not in llama.cpp's order."""
    stock, writer = stock_model(), gguf.GGUFWriter(path, "llama")
    config = stock.config
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in stock.named_parameters():
        theirs, values = str(names.get_name(name, try_suffixes=(".weight",))), weight.float().numpy()
        if values.ndim == 1:
            writer.add_tensor(theirs, values)
        else:
            writer.add_tensor(theirs, gguf.quantize(values, Q8_0), raw_dtype=Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
