"""Reading YAML without losing anything: of two equal keys, PyYAML would keep only the last."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from mlregret.core.errors import InputError


class _Loader(yaml.SafeLoader):
    """Refuses a key that a mapping has twice. It may still override one that `<<` merges in."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        line_of: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            line = key.start_mark.line + 1
            if key.value in line_of:
                raise InputError(
                    f"{self.name}, line {line}: the key '{key.value}' is repeated from line "
                    f"{line_of[key.value]}; write it once, with all that belongs under it"
                )
            line_of[key.value] = line
        return node


class _TextLoader(_Loader):
    """Gives no plain word a type, apart from `<<`."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}


def read_yaml(path: Path, as_text: bool = False) -> Any:
    """Return what a YAML file holds. With `as_text`, a word such as `no` or `01` stays text."""
    with path.open("rb") as stream:
        return yaml.load(stream, _TextLoader if as_text else _Loader)


def refuse_repeated_keys(path: Path) -> None:
    """Check the keys of a file that another program reads, and leave any other fault to that."""
    if path.is_file():  # a pipe can be read only once
        with suppress(yaml.YAMLError):
            read_yaml(path)
