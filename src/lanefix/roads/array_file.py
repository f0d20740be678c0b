"""A file of arrays that is read by mapping it into memory, so that processes share one copy.

It holds a signature with the format's version, a CRC-32 of all the rest, a header of JSON, and the arrays' bytes.
"""

import json
import mmap
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

_SIGNATURE = b"lanefix arrays 1"
_PREAMBLE = struct.Struct(f"<{len(_SIGNATURE)}sII")  # The signature, the checksum and the header's length.
_ALIGNMENT = 64


class DamagedFileError(Exception):
    """The file is not as it was written, or was written in another version of the format."""


def write_arrays(file: BinaryIO, arrays: Sequence[NDArray[Any]], notes: object) -> None:
    """`notes` is anything that JSON can hold."""
    layouts = [(_described(array.dtype), array.shape) for array in arrays]
    header = json.dumps({"arrays": layouts, "notes": notes}).encode()
    chunks, end, checksum = [memoryview(header)], _PREAMBLE.size + len(header), 0
    for array in arrays:
        padding = -end % _ALIGNMENT
        chunks += memoryview(bytes(padding)), array.reshape(-1).view(np.uint8).data
        end += padding + array.nbytes
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    file.write(_PREAMBLE.pack(_SIGNATURE, checksum, len(header)))
    file.writelines(chunks)


def map_arrays(path: Path) -> tuple[list[NDArray[Any]], Any]:
    """The arrays, which are read-only, and the notes."""
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if len(preamble) < _PREAMBLE.size:
            raise DamagedFileError(path)
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    signature, checksum, header_bytes = _PREAMBLE.unpack(preamble)
    if signature != _SIGNATURE or zlib.crc32(memoryview(content)[_PREAMBLE.size :]) != checksum:
        raise DamagedFileError(path)
    end = _PREAMBLE.size + header_bytes
    try:
        header = json.loads(content[_PREAMBLE.size : end])
    except ValueError as error:
        raise DamagedFileError(path) from error

    arrays = []
    for dtype, shape in header["arrays"]:
        start = end + -end % _ALIGNMENT
        arrays.append(np.ndarray(shape, dtype, content, start))
        end = start + arrays[-1].nbytes
    return arrays, header["notes"]


def _described(dtype: np.dtype[Any]) -> object:
    """In terms that JSON can hold and `np.dtype` accepts. NumPy's own `descr` forgets that records are aligned."""
    if dtype.fields is None:
        return dtype.str
    return {
        "names": dtype.names,
        "formats": [_described(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
        "aligned": dtype.isalignedstruct,
    }
