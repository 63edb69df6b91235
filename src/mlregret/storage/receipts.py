"""Which files we wrote, so that no other is ever overwritten.

A receipt is an empty file named by the SHA-256 of what was written. A file is ours if its content
has a receipt, so a copied folder stays ours and an edited file does not.
"""

import re
from pathlib import Path

from mlregret.storage.archives import is_archive
from mlregret.storage.atomic import WITNESSES, StrPath, sha256

#: How the files of format version 1, which had no receipts, begin: a table's first columns, as
#: in `table,dataset,`, or the title of a report, or the producer of a figure.
_OLD_BEGINNINGS = re.compile(
    rb"""\A(?: dataset, | data\ set, | classifier, | table,dataset, | number,claim, | loss,datasets,
    | proposition, | fold,is_test, | method,loss, | \|\ (?:data\ set|classifier)\ \|
    | %\ Compiles\ alone | \{\n\ "format_version" ) | <title>mlregret: | Matplotlib\ v""",
    re.VERBOSE,
)
#: Where in a results folder that version wrote.
_OLD_FOLDERS = ("tables", "paper", "figures", "scores", "theory", "audit", "synthetic")
_OLD_FILES = ["*.csv", "report.html"] + [f"{folder}/**/*" for folder in _OLD_FOLDERS]
#: A file written this long after the last log was edited by hand.
_EDITED_AFTER_S = 60


class Receipts:
    """A folder of receipts, which tells the files that we wrote from all others."""

    folder: Path  #: absolute, as it outlives a change of directory

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()

    def issue_from_now_on(self) -> None:
        """Issue a receipt for each file that this process goes on to write with `atomic`."""
        WITNESSES.append(self.issue)

    def issue(self, path: Path) -> None:
        """Note that we wrote this file's content. An archive shows that by itself."""
        if not is_archive(path):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / sha256(path)).touch()

    def is_foreign(self, path: StrPath) -> bool:
        """Tell whether writing there would lose something that is not ours."""
        path = Path(path)
        if not path.is_file():
            return path.exists()
        is_empty = not path.stat().st_size
        # An archive under any other name is a saved model.
        if is_empty or (path.suffix == ".npz" and is_archive(path)):
            return False
        return not (self.folder / sha256(path)).exists()

    def adopt(self, results: Path) -> None:
        """Issue receipts for what a release without them left in a results folder."""
        logs = [*results.glob("logs/*/*.log"), *results.glob("logs/*.log")]
        finished = [log for log in logs if log.read_bytes().endswith(b"done\n")]
        if self.folder.exists() or not finished:
            return
        edited_after = max(log.stat().st_mtime for log in finished) + _EDITED_AFTER_S
        for pattern in _OLD_FILES:
            for path in results.glob(pattern):
                if _looks_like_version_1(path) and path.stat().st_mtime < edited_after:
                    self.issue(path)


def _looks_like_version_1(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as stream:
        # A PDF names its producer at the end.
        content = stream.read() if path.suffix == ".pdf" else stream.read(2000)
    return bool(_OLD_BEGINNINGS.search(content))
