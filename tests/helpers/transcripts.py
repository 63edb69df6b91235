"""Runs the commands and the code that a page shows, and compares the output that it quotes.

| Block                               | Is                                        |
| `console`                           | commands after `$ `, each with its output |
| `pycon`                             | code after `>>> `, each with its output   |
| one that starts with `# name.ext`   | a file for the reader to save             |

Each quoted line must be part of a printed line, in the same order and in the same words. Numbers
need only be near, because processors round differently.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

#: A number may differ by this share of its value, or by two in its last decimal place.
TOLERANCE = 0.05
NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
#: A rank is not compared, since the slightest difference in the loss before it can change it.
RANK = r"(?<=\d )\([\d.]+\)"
PROMPTS = {"console": "$ ", "pycon": ">>> "}


@dataclass
class Step:
    """A command, a statement or a file's content, with the lines of output that the page quotes."""

    kind: str
    source: str
    quoted: dict[int, str] = field(default_factory=dict)  # by position in the page


def steps_of(text):
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        kind, content = block.groups()
        if kind in PROMPTS:
            yield from _steps_in(content, kind, first_line=text.count("\n", 0, block.start(2)))
        elif re.match(r"# \w+\.\w+\n", content):
            yield Step("file", content)


def _steps_in(content, kind, first_line):
    steps = []
    for position, line in enumerate(content.splitlines(), first_line):
        if line.startswith(PROMPTS[kind]):
            steps.append(Step(kind, line.removeprefix(PROMPTS[kind]) + "\n"))
        elif steps[-1].source.endswith("\\\n") or (kind == "pycon" and line.startswith("... ")):
            steps[-1].source += line.removeprefix("... ") + "\n"
        elif line.strip():
            steps[-1].quoted[position] = line
    return steps


class Reader:
    """Someone who follows a page, from a folder of theirs. `outputs` has what each step printed."""

    def __init__(self, folder):
        self.folder = folder
        self.names = {}
        self.outputs = {}

    def follow(self, text):
        actions = {"console": self._command, "pycon": self._statement, "file": self._save}
        for step in steps_of(text):
            self.outputs[step.source] = actions[step.kind](step.source)

    def _command(self, command):
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ").strip()
            return ""
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "MLREGRET_OFFLINE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, command + done.stdout
        return done.stdout

    def _statement(self, source):
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(source, "<page>", "single"), self.names)
        return printed.getvalue()

    def _save(self, content):
        name = content.splitlines()[0].removeprefix("# ")
        (self.folder / name).write_text(content, encoding="utf-8")
        return ""


def as_printed(text, outputs):
    """The page with today's numbers. This fails if the output no longer has the quoted words."""
    lines = text.split("\n")
    for step in steps_of(text):
        output = outputs[step.source]
        start = 0
        for position, line in step.quoted.items():
            found = _pattern(line).search(output, start)
            assert found, f"{step.source}does not print\n{line}\nbut\n{output}"
            lines[position] = line.removesuffix(line.lstrip()) + found[0]
            start = found.end()
    return "\n".join(lines)


def _pattern(line):
    between_numbers = re.split(NUMBER, line.strip())
    words = (" +".join(map(re.escape, re.split(" +", part))) for part in between_numbers)
    return re.compile(rf"(?<!\S){NUMBER.join(words)}(?=,?\s|$)")


def numbers_agree(quoted_line, printed_line):
    quoted, printed = (
        re.findall(NUMBER, re.sub(RANK, "", line)) for line in (quoted_line, printed_line)
    )
    return all(_is_near(*pair) for pair in zip(quoted, printed, strict=True))


def _is_near(quoted, printed):
    expected, found = (float(number.replace(",", "")) for number in (quoted, printed))
    decimals = len(quoted.partition(".")[2])
    last_place = 10**-decimals if decimals else 0
    return abs(found - expected) <= max(TOLERANCE * abs(expected), 2.001 * last_place)
