"""Data sets, methods and models as plain dicts, which jobs take as their parameters.

A model is fitted once per fold. A method is a model plus a way of decoding its output.
"""

import csv
import hashlib
import json
import re
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from mlregret.core.locations import PROJECT
from mlregret.data.download import Source
from mlregret.data.label_sources import xml_beside

Spec = dict[str, Any]

RAW = Path("data", "raw")
_READER_OPTIONS = ("labels", "ignore", "nominal", "group", "bags", "decimal", "encoding")
_MODEL_TYPE = {"lp_mode": "lp", "lp_plus": "lp"}


def fingerprint(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]


def slug(name: str) -> str:
    """A form of a name that is safe in any path, wildcard or cluster command."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name if plain == name else f"{plain}-{fingerprint(name)}"


def method_spec(definition: Spec, alpha: float | str) -> Spec:
    """`model` names the fit. `validation` names the inner fit on which alpha is searched."""
    model = {
        "type": _MODEL_TYPE.get(definition["type"], definition["type"]),
        "learner": definition["learner"],
        "parameters": definition["parameters"],
        "preprocessing": definition.get("preprocessing", "scale"),
    }
    spec = {"type": definition["type"], "model": model}
    if definition["type"] == "lp_plus":
        spec["alpha"] = definition.get("alpha", alpha)
        if spec["alpha"] == "search":
            spec["validation"] = model | {"holdout": True}
    return spec


def model_name(model: Spec) -> str:
    """Equal models get equal names, which is how methods come to share a fit."""
    return f"{model['type']}-{slug(model['learner'].rpartition('.')[2])}-{fingerprint(model)}"


def models_of(methods: dict[str, Spec]) -> dict[str, Spec]:
    models = [m[role] for m in methods.values() for role in ("model", "validation") if role in m]
    return {model_name(model): model for model in models}


def reading_spec(definition: Spec) -> tuple[Spec, list[Source]]:
    """Which files make a data set and how to read them; and those of them to download."""
    sources: list[Source] = []

    def located(file: Spec) -> str:
        if "path" in file:
            return str(Path(file["path"]).expanduser())
        name = PurePosixPath(unquote(urlsplit(file["url"]).path)).name
        checksum = file["sha256"].lower()
        path = RAW / checksum[:12] / (re.sub(r"[{}\\]|^\.+$", "_", name) or "download")
        sources.append(Source(path, checksum, (file["url"],)))
        return str(path)

    spec: Spec = {part: located(definition[part]) for part in ("test", "xml") if part in definition}
    if "benchmark" in definition:
        published = _benchmark_sources(definition["benchmark"])
        sources += published
        spec["files"] = [str(s.path) for s in published if s.path.suffix != ".xml"]
        for source in published:
            if source.path.suffix == ".xml":
                spec["xml"] = str(source.path)
    else:
        spec["files"] = [located(definition)]
        if not definition.keys() & {"labels", "xml"} and (
            xml := xml_beside(Path(spec["files"][0]))
        ):
            spec["xml"] = str(xml)
    spec["options"] = {key: definition[key] for key in _READER_OPTIONS if key in definition}
    spec["split_groups"] = definition.get("split_groups", False)
    return spec, sources


def files_of(reading: Spec) -> list[str]:
    return [*reading["files"], *(reading[part] for part in ("test", "xml") if part in reading)]


def _benchmark_sources(benchmark: str) -> list[Source]:
    with (PROJECT / "data" / "sources.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["dataset"] == benchmark]
    return [
        Source(
            RAW / row["file"], row["sha256"], tuple(filter(None, [row["url"], row["second_url"]]))
        )
        for row in rows
    ]
