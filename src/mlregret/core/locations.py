"""Where the workflow, the default config and the printed figures are; and where caches go."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them at its top.
PROJECT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
#: Folders in which the jobs of one run share work, by what they hold. Outside a run there is none.
SHARED: dict[str, Path] = {}


def cache_folder() -> Path:
    """Return our folder in the user's cache. If that is not writable, move the cache first."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mlregret")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    os.environ["XDG_CACHE_HOME"] = _private_temporary_folder()
    os.environ.setdefault("MPLCONFIGDIR", os.environ["XDG_CACHE_HOME"])
    return cache_folder()


def _private_temporary_folder() -> str:
    """Return a folder of this user's alone, as compiled code will be loaded from it."""
    if hasattr(os, "getuid"):  # without a user's ID, as on Windows, no folder is reused
        lasting = Path(tempfile.gettempdir(), f"mlregret-{os.getuid()}")
        lasting.mkdir(mode=0o700, exist_ok=True)
        if lasting.lstat().st_uid == os.getuid() and os.access(lasting, os.W_OK):
            return str(lasting)
    return tempfile.mkdtemp()


def keep_compiled_code_in_cache() -> None:
    """Keep numba from writing into the installation. Call this before importing it."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
