"""The versions that decide compressed sizes, which differ between releases of one library."""

import zlib
from functools import cache

from ncdcli import __version__


@cache
def versions() -> dict[str, str]:
    import bz2
    import lzma

    import lz4
    import pyppmd
    import zstandard

    # Python does not say which bzip2 and xz it uses, so each is known by what it does.
    probe = b"".join(b"%d," % (n * n % 977) for n in range(3000))
    return {
        "ncd": __version__,
        "zlib": getattr(zlib, "ZLIBNG_VERSION", zlib.ZLIB_RUNTIME_VERSION),
        "zstd": ".".join(map(str, zstandard.ZSTD_VERSION)),
        "lz4": lz4.library_version_string(),
        "ppmd": pyppmd.__version__,
        "bz2": f"{zlib.crc32(bz2.compress(probe)):08x}",
        "lzma": f"{zlib.crc32(lzma.compress(probe, preset=4)):08x}",
    }
