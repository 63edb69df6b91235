"""The prompt and the length that an encoder's files ask for."""

import re
from typing import Any

from mlregret.learners.joint.members.encoders.files import EncoderFiles

_USUAL_TOKENS = 512  # for an encoder that states no limit
#: A larger limit is how a tokenizer's file says that it has none.
_MOST_TOKENS = 10**6
#: These networks keep their first two positions for padding.
_WITH_TWO_IDLE_POSITIONS = ("camembert", "mpnet", "roberta", "xlm-roberta")
_E5_PROMPT = "query: "
#: The E5 family asks for its prompt only in prose. Its "instruct" models take other prompts.
_E5_NAME = re.compile(r"\be5-(small|base|large)(?!-instruct)", re.IGNORECASE)
_E5_SENTENCE = re.compile(r'should start with "query: "')


def prompt_of(files: EncoderFiles) -> str:
    """Return the words that the encoder expects before a text that is to be classified."""
    settings = files.settings("config_sentence_transformers.json")
    prompts = {key.lower(): words for key, words in (settings.get("prompts") or {}).items()}
    if default := settings.get("default_prompt_name"):
        return prompts.get(default.lower()) or ""
    if prompts.get("classification"):
        return prompts["classification"]
    # Where documents go without a prompt, that for queries is meant for search alone.
    if prompts.get("query") and (prompts.get("document") or prompts.get("passage")):
        return prompts["query"]
    last_name = re.split(r"[/\\]", files.original() or files.name)[-1]
    is_e5 = _E5_NAME.search(last_name) or _E5_SENTENCE.search(files.card())
    return _E5_PROMPT if is_e5 or prompts.get("query") == _E5_PROMPT else ""


def usable_length(stated: float | None, config: dict[str, Any]) -> int:
    """Return the stated limit on tokens, if there is one and the network has so many positions."""
    positions = config.get("max_position_embeddings") or 0
    if config.get("model_type") in _WITH_TWO_IDLE_POSITIONS:
        positions -= 2
    limits = [int(limit) for limit in (stated, positions) if limit and 0 < limit < _MOST_TOKENS]
    return min(limits, default=_USUAL_TOKENS)
