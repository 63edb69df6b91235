"""Which files we wrote, so that no other is ever overwritten.

A receipt is an empty file named by the SHA-256 of what was written. A file is ours if its content
has a receipt, so a copied folder stays ours and an edited file does not.
"""

import re
from contextlib import suppress
from pathlib import Path

from mlregret.storage.archives import is_archive
from mlregret.storage.atomic import WITNESSES, StrPath, sha256

#: How the files of format version 1, which had no receipts, begin.
_OLD_BEGINNINGS = re.compile(
    rb"""\A(?: dataset, | data\ set, | classifier, | table,dataset, | number,claim, | loss,datasets,
    | proposition, | fold,is_test, | method,loss, | \|\ (?:data\ set|classifier)\ \|
    | %\ Compiles\ alone | \{\n\ "format_version" ) | <title>mlregret: | Matplotlib\ v""",
    re.VERBOSE,
)
_OLD_FILES = ("*.csv", "report.html", *(f"{folder}/**/*" for folder in (
    "tables", "paper", "figures", "scores", "theory", "audit", "synthetic")))  # fmt: skip
#: A file written this long after the last log was edited by hand.
_EDITED_AFTER_S = 60


class Receipts:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()  # it outlives a change of directory

    def issue_from_now_on(self) -> None:
        WITNESSES.append(self.issue)

    def issue(self, path: Path) -> None:
        if not is_archive(path):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / sha256(path)).touch()

    def is_foreign(self, path: StrPath) -> bool:
        """Tell whether writing there would lose something that is not ours."""
        path = Path(path)
        if not path.is_file():
            return path.exists()
        # An archive under any other name is a saved model.
        if not path.stat().st_size or (path.suffix == ".npz" and is_archive(path)):
            return False
        return not (self.folder / sha256(path)).exists()

    def adopt(self, results: Path) -> None:
        """Issue receipts for what a release without them left in a results folder."""
        logs = [*results.glob("logs/*/*.log"), *results.glob("logs/*.log")]
        done = [log.stat().st_mtime for log in logs if log.read_bytes().endswith(b"done\n")]
        if self.folder.exists() or not done:
            return
        for path in (path for pattern in _OLD_FILES for path in results.glob(pattern)):
            with suppress(IsADirectoryError), path.open("rb") as stream:
                # A PDF names its producer at the end.
                begins_as_ours = _OLD_BEGINNINGS.search(
                    stream.read(-1 if path.suffix == ".pdf" else 2000)
                )
                if begins_as_ours and path.stat().st_mtime < max(done) + _EDITED_AFTER_S:
                    self.issue(path)
