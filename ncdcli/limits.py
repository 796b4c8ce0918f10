"""The stated limits. Each is far above real use, and is checked before the work it would cost."""

FILE_BYTES = 1 << 30  # two such files fill zstd's largest window
RECORD_BYTES = 256 << 20
LOADED_BYTES = 4 << 30  # of one record file that is held whole, after decompression
CLASSES = 10_000
JSON_DEPTH = 200


def human(nbytes: float) -> str:
    """A size for a message, such as `32.5 KB`."""
    for unit in ("bytes", "KB", "MB", "GB"):
        if nbytes < 999.5:
            return f"{nbytes:.3g} {unit}"
        nbytes /= 1000
    return f"{nbytes:.3g} TB"
