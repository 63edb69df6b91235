"""Getting a data file from a mirror or a URL, always with its checksum."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from mlregret.core.errors import InputError, Unavailable
from mlregret.core.messages import progress, say
from mlregret.storage.atomic import atomic, sha256

if TYPE_CHECKING:  # requests takes 0.1 s to import, and most runs download nothing
    from requests import Response

_NO_ANSWER = "no answer"
#: In seconds. A server that asks for a longer wait is given up.
_LONGEST_WAIT = 120
#: A host is given up once it has answered no attempt for this many files.
_SILENT_FILES = 2


@dataclass(frozen=True)
class Source:
    """A data file that can be downloaded."""

    path: Path  #: where the file belongs
    sha256: str  #: the checksum that it must have
    urls: tuple[str, ...]  #: in the order in which to try them

    def check(self) -> None:
        """Refuse a file that is in place with the wrong checksum. It is never deleted unasked."""
        if self.path.exists() and sha256(self.path) != self.sha256:
            raise InputError(
                f"{self.path} does not match its SHA-256 checksum. To fetch it anew, run the same "
                f"command again after: rm {shlex.quote(str(self.path.absolute()))}"
            )


class _Failure(Exception):
    """One attempt at a download failed. The message says why."""


def fetch(
    source: Source, mirrors: Sequence[str], timeout: float, attempts: int, silent_hosts: Path
) -> None:
    """Put the file in place, from the first mirror or URL that has it.

    If the environment has MLREGRET_OFFLINE=1, no URL is tried.

    In the folder `silent_hosts` a run's jobs note the files that got no answer, so that a machine
    with no network does not wait for every file's timeouts.
    """
    source.check()
    if source.path.exists():
        return
    reports = []
    for copy in _mirrored_copies(source, mirrors):
        if sha256(copy) == source.sha256:
            with copy.open("rb") as original, atomic(source.path) as stream:
                shutil.copyfileobj(original, stream)
            return
        reports.append(f"{copy} has the wrong checksum")
    if os.environ.get("MLREGRET_OFFLINE", "") not in ("", "0"):
        searched = ", ".join(map(str, mirrors))
        reports = reports or [f"it is not in {searched}" if mirrors else "no mirror is set"]
        reports.append(f"MLREGRET_OFFLINE forbids downloading it from {' or '.join(source.urls)}")
        raise Unavailable(f"{source.path}: {'; '.join(reports)}")
    for url in source.urls:
        host = urlsplit(url).netloc.rpartition("@")[2]  # without any login
        notes = silent_hosts / host.replace(":", "_")
        if len(list(notes.glob("*"))) >= _SILENT_FILES:
            reports.append(f"{url} (not tried, as its host gave no answer for other files)")
            continue
        reasons = _failures(source, url, timeout=timeout, attempts=attempts)
        if not reasons:
            return
        reports.append(f"{url} ({', then '.join(reasons)})")
        if reasons == [_NO_ANSWER]:
            notes.mkdir(parents=True, exist_ok=True)
            (notes / source.path.name).touch()
    raise Unavailable(f"{source.path}: {'; '.join(reports)}")


def _mirrored_copies(source: Source, mirrors: Sequence[str]) -> Iterator[Path]:
    """Yield each mirror's file of this name, at its top or in the data set's own folder."""
    for mirror in mirrors:
        top = Path(mirror).expanduser()
        for folder in (top, top / source.path.parent.name):
            if (folder / source.path.name).is_file():
                yield folder / source.path.name


def _failures(source: Source, url: str, timeout: float, attempts: int) -> list[str]:
    """Download the file and return no reasons, or return the distinct reasons why that failed."""
    from urllib3.exceptions import InvalidHeader, MaxRetryError
    from urllib3.util import Retry

    # Mounted on a session, Retry would not see a transfer that breaks off, nor a wrong checksum.
    retry = Retry(total=attempts - 1, backoff_factor=0.25)
    reasons = []
    with suppress(MaxRetryError):
        while True:
            response = None
            wait = 0.0
            try:
                with _request(source, url, timeout) as response:
                    _save(source, response)
                return []
            except _Failure as failure:
                reasons.append(str(failure))
            if response is not None:
                with suppress(InvalidHeader):
                    wait = retry.get_retry_after(response.raw) or 0
            if wait:
                reasons[-1] += f", the server asks for a wait of at least {wait:.0f} s"
            if wait > _LONGEST_WAIT:
                break
            retry = retry.increment()  # raises MaxRetryError after the last attempt
            if response is not None and wait:
                say(f"{source.path.name}: {reasons[-1]}")
                retry.sleep(response.raw)
            else:
                retry.sleep()
    return list(dict.fromkeys(reasons))


def _request(source: Source, url: str, timeout: float) -> "Response":
    import requests

    # Servers declare a .gz file's own compression as an encoding, which must then stay on.
    is_packed = source.path.suffix.lower() == ".gz"
    headers = {"Accept-Encoding": "identity" if is_packed else "gzip"}
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=timeout)
    except requests.exceptions.SSLError as error:
        cause = re.search(r"\[SSL: \w+\] ([^(]+)", str(error))
        problem = f"TLS error: {cause[1].strip()}" if cause else "TLS error"
        raise _Failure(
            f"{problem}; if your network has its own certificates, name their file in "
            "REQUESTS_CA_BUNDLE"
        ) from error
    except requests.exceptions.ProxyError as error:
        raise _Failure("the proxy refused or gave no answer; check HTTPS_PROXY") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _Failure(_NO_ANSWER) from error
    except requests.RequestException as error:
        raise _Failure(str(error)) from error
    if is_packed:
        response.raw.headers.pop("Content-Encoding", None)
    return response


def _save(source: Source, response: "Response") -> None:
    from requests import RequestException

    if not response.ok:
        remark = ", the proxy wants a login" if response.status_code == 407 else ""
        raise _Failure(f"HTTP {response.status_code}{remark}")
    digest = hashlib.sha256()
    size = response.raw.length_remaining
    with atomic(source.path) as stream:
        try:
            for chunk in response.iter_content(2**16):
                digest.update(chunk)
                stream.write(chunk)
                done = response.raw.tell() or stream.tell()
                # With no length to go by, the share still grows, and never reaches the end.
                progress(f"Downloading {source.path.name}", done, size or done + 2**22)
        except RequestException as error:
            raise _Failure("the transfer stalled or broke off") from error
        if digest.hexdigest() != source.sha256:
            raise _Failure("wrong checksum")
