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
    private = Path(tempfile.gettempdir(), f"mlregret-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    # Compiled code is loaded from there, so it must not be someone else's folder.
    is_ours = private.lstat().st_uid == os.getuid() and os.access(private, os.W_OK)
    os.environ["XDG_CACHE_HOME"] = str(private) if is_ours else tempfile.mkdtemp()
    os.environ.setdefault("MPLCONFIGDIR", os.environ["XDG_CACHE_HOME"])
    return cache_folder()


def keep_compiled_code_in_cache() -> None:
    """Keep numba from writing into the installation. Call this before importing it."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
