"""The memory that this process may use, and the warning for a fit that needs more."""

from contextlib import suppress
from pathlib import Path

import psutil


def memory_warning(what: str, needed_mb: float) -> str | None:
    """Return a warning if `what` needs more memory than this process may use."""
    usable_mb = min([psutil.virtual_memory().total, *cgroup_limits()]) / 1e6
    if needed_mb <= usable_mb:
        return None
    return (
        f"warning: {what} may need {needed_mb / 1000:.1f} GB of memory, but there are only "
        f"{usable_mb / 1000:.1f} GB here. If it is killed, use fewer rows or fewer --cores."
    )


def cgroup_limits(root: Path = Path("/")) -> list[int]:
    """List the limits in bytes that a container or a cluster's scheduler has set, on Linux."""
    membership = root / "proc/self/cgroup"
    if not membership.exists():
        return []
    limits = []
    for line in membership.read_text("utf-8").splitlines():
        # A line is "4:memory:/job/step" in version 1 of cgroups, and "0::/job/step" in version 2.
        _, controller, name = line.split(":", 2)
        file_name = "memory.limit_in_bytes" if controller else "memory.max"
        group = Path(name.removeprefix("/"))
        for folder in [group, *group.parents]:
            file = root / "sys/fs/cgroup" / controller / folder / file_name
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(file.read_bytes()))
    return limits
