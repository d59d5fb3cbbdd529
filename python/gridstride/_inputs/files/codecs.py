"""Decoders for the bytes of a chunk, from the standard library, ISA-L and numcodecs.

Each takes the bytes, and memory of the size that they must decode to. It returns that memory,
filled, or other bytes. It makes no more than that size, whatever the bytes claim.
"""

import functools
import importlib.util
import struct
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _core

CHECKSUM_BYTES = 4

Bytes: TypeAlias = NDArray[np.uint8]


class Codec(NamedTuple):
    decode: Callable[[Any, Bytes], Any]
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


def _inflater(is_gzip: bool) -> Any:
    """ISA-L is more than twice as fast as zlib."""
    if not _is_installed("isal"):
        return zlib.decompressobj(16 * is_gzip + zlib.MAX_WBITS)
    isal = importlib.import_module("isal.igzip_lib")
    return isal.IgzipDecompressor(isal.DECOMP_GZIP if is_gzip else isal.DECOMP_ZLIB)


def _inflate(is_gzip: bool, data: Any, into: Bytes) -> bytes:
    stream = _inflater(is_gzip)
    result: bytes = stream.decompress(data, len(into) + 1)
    if len(result) > len(into) or not stream.eof:
        raise ValueError(f"it does not end after {len(into)} bytes")
    return result


def _unshuffle(width: int, data: Any, into: Bytes) -> Bytes:
    _check_size(len(data), len(into))
    _core.unshuffle(width, data, into)
    return into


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


def _zstd(data: Any, into: Bytes) -> Any:
    _numcodec("zstd").decode(data, into)
    if _declared_zstd_size(data) == len(into):
        return into
    return _numcodec("zstd").decode(data)  # That has shown it to be no larger, but not how large.


def _blosc(data: Any, into: Bytes) -> Bytes:
    decoded_bytes, _, own_bytes = struct.unpack_from("<III", data, 4)
    _check_size(decoded_bytes, len(into))
    if own_bytes > len(data):
        raise ValueError("it is cut short")
    _numcodec("blosc").decode(data, into)
    return into


def _lz4(data: Any, into: Bytes) -> Bytes:
    _check_size(struct.unpack_from("<I", data)[0], len(into))
    _numcodec("lz4").decode(data, into)
    return into


def _lz4_in_blocks(data: Any, into: Bytes) -> Bytes:
    """In HDF5 each block follows its length. One that would not shrink is stored as it is."""
    total, block_bytes = struct.unpack_from(">QI", data)
    _check_size(total, len(into))
    at = 12
    for start in range(0, total, block_bytes):
        part, (length,) = into[start : start + block_bytes], struct.unpack_from(">I", data, at)
        block, at = data[at + 4 : at + 4 + length], at + 4 + length
        if length == len(part):
            part.data[:] = block
        else:
            _lz4(struct.pack("<I", len(part)) + block, part)
    return into


def _checked(name: str, data: Any, into: Bytes) -> Any:
    return _numcodec(name).decode(data)


ZLIB = Codec(functools.partial(_inflate, False), None, needs_numcodecs=False)
GZIP = Codec(functools.partial(_inflate, True), None, needs_numcodecs=False)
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


def decode(data: Any, codecs: Sequence[Codec], into: Bytes) -> Bytes:
    """Undo the codecs, which are listed in the order in which they were applied."""
    for count, codec in reversed(list(enumerate(codecs))):
        size = len(into) + sum(earlier.added_bytes or 0 for earlier in codecs[:count])
        data = codec.decode(memoryview(data), np.empty(size, np.uint8) if count else into)
    if data is not into:
        _check_size(len(data), len(into))
        into[...] = np.frombuffer(data, np.uint8)
    return into
