"""Decoders for the bytes of a chunk, from the standard library, ISA-L and numcodecs.

Each takes the bytes and the size that they must decode to. It makes no more than that, whatever the
bytes claim, and raises an error if it cannot make them all.
"""

import functools
import importlib.util
import struct
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

CHECKSUM_BYTES = 4


class Codec(NamedTuple):
    decode: Callable[[Any, int], Any]
    added_bytes: int | None  # by encoding, or None for a compression
    needs_numcodecs: bool = True


@functools.cache
def _is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


@functools.cache
def _numcodec(name: str) -> Any:
    return importlib.import_module("numcodecs").get_codec({"id": name})


def _check_size(found: int, size: int) -> None:
    if found != size:
        raise ValueError(f"it holds {found} bytes, and not {size}")


def _inflate(window: int, data: Any, size: int) -> bytes:
    """ISA-L has zlib's interface, and is more than twice as fast."""
    library: Any = importlib.import_module("isal.isal_zlib") if _is_installed("isal") else zlib
    stream = library.decompressobj(window)
    result: bytes = stream.decompress(data, size + 1)
    if len(result) > size or not stream.eof:
        raise ValueError(f"it does not end after {size} bytes")
    return result


def _unshuffle(width: int, data: Any, size: int) -> Any:
    """The first bytes of all elements come first, then the second bytes, and so on."""
    shuffled = np.frombuffer(data, np.uint8)
    result, count = np.empty_like(shuffled), len(shuffled) // width
    for byte in range(width):
        result[byte : count * width : width] = shuffled[byte * count : (byte + 1) * count]
    result[count * width :] = shuffled[count * width :]
    return result


def _declared_zstd_size(data: Any) -> int | None:
    """Read the size of the first frame's content, which its header need not have (RFC 8878)."""
    flags = data[4]
    is_one_segment = flags >> 5 & 1
    start = 6 - is_one_segment + (0, 1, 2, 4)[flags & 3]
    width = (is_one_segment, 2, 4, 8)[flags >> 6]
    return (
        int.from_bytes(data[start : start + width], "little") + 256 * (width == 2)
        if width
        else None
    )


def _zstd(data: Any, size: int) -> Any:
    result = _numcodec("zstd").decode(data, np.empty(size, np.uint8))
    if _declared_zstd_size(data) == size:
        return result
    return _numcodec("zstd").decode(data)  # That has shown it to be no larger, but not how large.


def _blosc(data: Any, size: int) -> Any:
    decoded_bytes, _, own_bytes = struct.unpack_from("<III", data, 4)
    _check_size(decoded_bytes, size)
    if own_bytes > len(data):
        raise ValueError("it is cut short")
    return _numcodec("blosc").decode(data, np.empty(size, np.uint8))


def _lz4(data: Any, size: int) -> Any:
    _check_size(struct.unpack_from("<I", data)[0], size)
    return _numcodec("lz4").decode(data, np.empty(size, np.uint8))


def _lz4_in_blocks(data: Any, size: int) -> bytes:
    """In HDF5 each block follows its length. One that would not shrink is stored as it is."""
    total, block_bytes = struct.unpack_from(">QI", data)
    _check_size(total, size)
    blocks, at = [], 12
    for start in range(0, size, block_bytes):
        wanted, (length,) = min(block_bytes, size - start), struct.unpack_from(">I", data, at)
        block, at = data[at + 4 : at + 4 + length], at + 4 + length
        blocks.append(
            block if length == wanted else _lz4(struct.pack("<I", wanted) + block, wanted)
        )
    return b"".join(blocks)


def _checked(name: str, data: Any, size: int) -> Any:
    return _numcodec(name).decode(data)


ZLIB = Codec(functools.partial(_inflate, zlib.MAX_WBITS), None, needs_numcodecs=False)
GZIP = Codec(functools.partial(_inflate, 16 + zlib.MAX_WBITS), None, needs_numcodecs=False)
ZSTD, BLOSC = Codec(_zstd, None), Codec(_blosc, None)
LZ4, LZ4_IN_BLOCKS = Codec(_lz4, None), Codec(_lz4_in_blocks, None)
FLETCHER32 = Codec(functools.partial(_checked, "fletcher32"), CHECKSUM_BYTES)
CRC32C = Codec(functools.partial(_checked, "crc32c"), CHECKSUM_BYTES)


def shuffle(width: int) -> Codec:
    return Codec(functools.partial(_unshuffle, max(width, 1)), 0, needs_numcodecs=False)


def are_usable(codecs: Sequence[Codec | None]) -> bool:
    """Whether these can be undone here. None stands for an unknown one. With two compressions, the
    size between them would be unknown."""
    known = [codec for codec in codecs if codec is not None]
    return (
        len(known) == len(codecs)
        and sum(codec.added_bytes is None for codec in known) <= 1
        and (not any(codec.needs_numcodecs for codec in known) or _is_installed("numcodecs"))
    )


def decoded(data: Any, codecs: Sequence[Codec], size: int) -> Any:
    """Undo the codecs, which are listed in the order in which they were applied to `size` bytes."""
    for count, codec in reversed(list(enumerate(codecs))):
        data = memoryview(
            codec.decode(data, size + sum(c.added_bytes or 0 for c in codecs[:count]))
        )
    _check_size(len(data), size)
    return data
