"""The limits that Linux's control groups put on this process, as Docker, systemd and Slurm set.

A limit on any group above the process's own binds it too. Version 1 has a hierarchy for each
controller, and version 2 has one for all.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PROCESS = Path("/proc/self")


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""


def _folders(controller: str) -> Iterator[Path]:
    """The folder of the process's group, and of each group above it that we can see."""
    groups = {}
    for line in _read(_PROCESS / "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in _read(_PROCESS / "mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        root, mount_point = mount.split()[3:5]
        kind, *_, options = filesystem.split()
        if kind in groups and (kind == "cgroup2" or controller in options.split(",")):
            # A container sees only the part of the hierarchy from `root` down.
            own = groups[kind].relative_to(root) if groups[kind].is_relative_to(root) else Path()
            yield from (mount_point / group for group in (own, *own.parents))


def memory_limits() -> Iterator[int]:
    """In bytes. Where there is none, the file is missing or says `max`."""
    for folder in _folders("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(ValueError):
                yield int(_read(folder / name))


def cpu_limits() -> Iterator[int]:
    """In CPUs, rounded up. Where there is none, the quota is missing, `max` or -1."""
    for folder in _folders("cpu"):
        text = "".join(
            _read(folder / name) for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        )
        with suppress(ValueError):
            quota, period = map(int, text.split())
            if quota > 0:
                yield -(-quota // period)
