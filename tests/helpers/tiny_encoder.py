"""A tiny random text encoder, and texts for it. Importing this skips a test without PyTorch."""

import numpy as np
import pytest

transformers = pytest.importorskip("transformers", reason="needs the extra encoders")
torch = pytest.importorskip("torch", reason="needs the extra encoders")
WORDS = [*(f"w{number}" for number in range(10)), "snowman", "©"]


def make_encoder(folder, seed):
    """Words 2n and 2n + 1 are synonyms, which have one vector."""
    vocabulary = {word: n for n, word in enumerate([*WORDS, "[PAD]", "[UNK]", "[CLS]", "[SEP]"])}
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=17, num_hidden_layers=1, pad_token_id=12, **sizes)
    network = transformers.BertModel(config)
    vectors = network.get_input_embeddings().weight.data.normal_()
    vectors[1:12:2] = vectors[0:12:2]
    network.save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


def texts_and_labels(rows, synonym):
    meanings = np.random.default_rng(synonym).integers(6, size=(rows, 3))
    texts = [" ".join(WORDS[2 * meaning + synonym] for meaning in row) for row in meanings]
    return texts, (meanings[:, :, None] == [0, 1]).any(axis=1).astype(int)


TEXTS, Y = texts_and_labels(120, 0)
NEW, TRUTH = texts_and_labels(60, 1)
