"""Getting a data file from a mirror or a URL, always with its checksum."""

import shlex
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mlregret.core.errors import InputError, Unavailable
from mlregret.storage.atomic import atomic, sha256

_NO_ANSWER = "no answer"


@dataclass(frozen=True)
class Source:
    path: Path  #: where the file belongs
    sha256: str
    urls: tuple[str, ...]

    def check(self) -> None:
        """A file that is there must be the right one. It is never deleted unasked."""
        if self.path.exists() and sha256(self.path) != self.sha256:
            raise InputError(
                f"{self.path} does not match its SHA-256 checksum. To fetch it anew, run the same "
                f"command again after: rm {shlex.quote(str(self.path.absolute()))}"
            )


def fetch(
    source: Source, mirrors: Sequence[str], timeout: float, attempts: int, silent_hosts: Path
) -> None:
    """`silent_hosts` is a folder in which the jobs of one run note the hosts that never answered,
    so that a machine with no network waits for one file's timeouts and not for all."""
    source.check()
    if source.path.exists():
        return
    reasons = []
    for copy in (Path(mirror).expanduser() / source.path.name for mirror in mirrors):
        if copy.is_file() and sha256(copy) == source.sha256:
            with copy.open("rb") as original, atomic(source.path) as stream:
                shutil.copyfileobj(original, stream)
            return
        if copy.is_file():
            reasons.append(f"{copy} has the wrong checksum")
    silent = []
    for url in source.urls:
        note = silent_hosts / urlsplit(url).netloc.rpartition("@")[2].replace(":", "_")
        reason = _NO_ANSWER if note.exists() else _download(source, url, timeout, attempts)
        if reason is None:
            return
        reasons.append(f"{url} ({reason})")
        silent += [note] if reason == _NO_ANSWER else []
    for note in silent:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    raise Unavailable(f"{source.path}: {'; '.join(reasons)}")


def _download(source: Source, url: str, timeout: float, attempts: int) -> str | None:
    """None, or why the last attempt failed."""
    import pooch
    import requests

    downloader = pooch.HTTPDownloader(timeout=timeout)
    for attempt in range(attempts):
        time.sleep(0.25 * attempt)
        try:
            pooch.retrieve(
                url, source.sha256, source.path.name, source.path.parent, downloader=downloader
            )
        except (requests.ConnectionError, requests.Timeout):
            reason = _NO_ANSWER
        except requests.HTTPError as error:
            reason = f"HTTP {error.response.status_code}" if error.response is not None else "HTTP"
        except requests.RequestException:
            reason = "the transfer broke off"
        except ValueError:
            reason = "wrong checksum"
        else:
            return None
    return reason
