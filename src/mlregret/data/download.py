"""Getting a data file from a mirror or a URL, always with its checksum."""

import hashlib
import re
import shlex
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mlregret.core.errors import InputError, Unavailable
from mlregret.core.messages import progress, say
from mlregret.storage.atomic import atomic, sha256

_NO_ANSWER = "no answer"
_LONGEST_WAIT = 120
#: A host is given up once it has answered no attempt for this many files.
_SILENT_FILES = 2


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


class _Failure(Exception):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        self.reason, self.retry_after = reason, retry_after


def fetch(
    source: Source, mirrors: Sequence[str], timeout: float, attempts: int, silent_hosts: Path
) -> None:
    """`silent_hosts` is a folder in which the jobs of one run note the files that got no answer,
    so that a machine with no network does not wait for every file's timeouts."""
    source.check()
    if source.path.exists():
        return
    reports = []
    for copy in (Path(mirror).expanduser() / source.path.name for mirror in mirrors):
        if copy.is_file() and sha256(copy) == source.sha256:
            with copy.open("rb") as original, atomic(source.path) as stream:
                shutil.copyfileobj(original, stream)
            return
        if copy.is_file():
            reports.append(f"{copy} has the wrong checksum")
    for url in source.urls:
        notes = silent_hosts / urlsplit(url).netloc.rpartition("@")[2].replace(":", "_")
        if len(list(notes.glob("*"))) >= _SILENT_FILES:
            reports.append(f"{url} (not tried, as its host gave no answer for other files)")
            continue
        reasons = _failures(source, url, timeout, attempts)
        if not reasons:
            return
        reports.append(f"{url} ({', then '.join(reasons)})")
        if reasons == [_NO_ANSWER]:
            notes.mkdir(parents=True, exist_ok=True)
            (notes / source.path.name).touch()
    raise Unavailable(f"{source.path}: {'; '.join(reports)}")


def _failures(source: Source, url: str, timeout: float, attempts: int) -> list[str]:
    """The distinct reasons why every attempt failed. None at all if the file came."""
    reasons = []
    for attempt in range(1, attempts + 1):
        try:
            _download(source, url, timeout)
            return []
        except _Failure as failure:
            reasons.append(failure.reason)
            if attempt == attempts or failure.retry_after > _LONGEST_WAIT:
                break
            if failure.retry_after:
                say(f"{source.path.name}: {failure.reason}")
            time.sleep(max(failure.retry_after, 0.25 * attempt))
    return list(dict.fromkeys(reasons))


def _download(source: Source, url: str, timeout: float) -> None:
    import requests

    # Servers declare a .gz file's own compression as an encoding, which must then stay on.
    is_packed = source.path.suffix.lower() == ".gz"
    headers = {"Accept-Encoding": "identity" if is_packed else "gzip"}
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=timeout)
    except requests.exceptions.SSLError as error:
        cause = re.search(r"\[SSL: \w+\] ([^(]+)", str(error))
        raise _Failure(
            f"TLS error{f': {cause[1].strip()}' if cause else ''}; if your network has its own "
            "certificates, name their file in REQUESTS_CA_BUNDLE"
        ) from error
    except requests.exceptions.ProxyError as error:
        raise _Failure("the proxy refused or gave no answer; check HTTPS_PROXY") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _Failure(_NO_ANSWER) from error
    except requests.RequestException as error:
        raise _Failure(str(error)) from error
    with response:
        if not response.ok:
            raise _refusal(response)
        if is_packed:
            response.raw.headers.pop("Content-Encoding", None)
        try:
            _save(source, response)
        except requests.RequestException as error:
            raise _Failure("the transfer stalled or broke off") from error


def _refusal(response: Any) -> _Failure:
    reason, asked = f"HTTP {response.status_code}", response.headers.get("Retry-After", "").strip()
    if response.status_code == 407:
        return _Failure(f"{reason}, the proxy wants a login")
    date = parsedate_tz(asked)
    seconds = mktime_tz(date) - time.time() if date else float(asked) if asked.isdecimal() else 0
    if seconds <= 0:
        return _Failure(reason)
    return _Failure(f"{reason}, the server asks for a wait of {seconds:.0f} s", seconds)


def _save(source: Source, response: Any) -> None:
    digest, size = hashlib.sha256(), response.raw.length_remaining
    with atomic(source.path) as stream:
        for chunk in response.iter_content(2**16):
            digest.update(chunk)
            stream.write(chunk)
            done = response.raw.tell() or stream.tell()
            # With no length to go by, the share still grows, and never reaches the end.
            progress(f"Downloading {source.path.name}", done, size or done + 2**22)
        if digest.hexdigest() != source.sha256:
            raise _Failure("wrong checksum")
