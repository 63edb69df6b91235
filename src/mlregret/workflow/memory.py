"""The memory that this process may use, and the warning for a fit that needs more."""

from contextlib import suppress
from pathlib import Path

import psutil


def memory_warning(what: str, needed_mb: float) -> str | None:
    usable_mb = min([psutil.virtual_memory().total, *cgroup_limits()]) / 1e6
    if needed_mb <= usable_mb:
        return None
    return (
        f"warning: {what} may need {needed_mb / 1000:.1f} GB of memory, but there are only "
        f"{usable_mb / 1000:.1f} GB here. If it is killed, use fewer rows or fewer --cores."
    )


def cgroup_limits(root: Path = Path("/")) -> list[int]:
    """List the limits in bytes that a container or a cluster's scheduler has set, on Linux."""
    limits = []
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        file = "memory.limit_in_bytes" if controller else "memory.max"  # version 1 or 2
        for folder in [Path(group[1:]), *Path(group[1:]).parents]:
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(
                    int((root / "sys/fs/cgroup" / controller / folder / file).read_text())
                )
    return limits
