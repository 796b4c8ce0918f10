"""Reads the limits that Docker, systemd or Slurm set through Linux control groups.

A limit on any ancestor of the process's group applies too. Version 1 has a hierarchy for each
controller, and version 2 has one for all.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

_PROCESS = "/proc/self"


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), errors="surrogateescape") as stream:
            return stream.read()
    except OSError:
        return ""


def _folders(controller: str) -> Iterator[str]:
    """Yield the folders of the process's control group and of its visible ancestors."""
    groups = {}
    for line in _read(_PROCESS, "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = group
    for line in _read(_PROCESS, "mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        root, mount_point = mount.split()[3:5]
        kind, *_, options = filesystem.split()
        if kind in groups and (kind == "cgroup2" or controller in options.split(",")):
            # A container sees only the part of the hierarchy from `root` down.
            steps = os.path.relpath(groups[kind], root).split("/")
            depths = [0] if ".." in steps else range(len(steps) + 1)
            yield from (os.path.join(mount_point, *steps[:depth]) for depth in depths)


def memory_limits() -> Iterator[int]:
    """Yield each group's limit in bytes. Without a limit, the file is missing or says `max`."""
    for folder in _folders("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(ValueError):
                yield int(_read(folder, name))


def cpu_limits() -> Iterator[int]:
    """Yield each group's quota in CPUs, rounded up. A missing quota, `max` or -1 is no limit."""
    for folder in _folders("cpu"):
        text = "".join(
            _read(folder, name) for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        )
        with suppress(ValueError):
            quota, period = map(int, text.split())
            if quota > 0:
                yield -(-quota // period)
