"""A tiny random text encoder. Importing this skips a test without PyTorch."""

import pytest
from synonyms import WORDS

transformers = pytest.importorskip("transformers", reason="needs the extra encoders")
pytest.importorskip("sentence_transformers", reason="needs the extra encoders")
torch = pytest.importorskip("torch", reason="needs the extra encoders")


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
