"""A tokenizer with a token for each byte, for tests that need no model."""

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SPECIALS = ["<|start|>", "<|end|>"]
END = 257


def byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIALS)
    return tokenizer
