"""Writes an SPSS system file a batch at a time. The libraries that write one need it all in memory."""

import re
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from math import ceil, nextafter
from typing import Any, Literal, NamedTuple

import numpy as np

MAX_TEXT_BYTES = 32_767
MISSING = -sys.float_info.max
EPOCH = datetime(1582, 10, 14, tzinfo=UTC)
KEYWORDS = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
BIAS = 100
# What a byte of the compressed stream can say, besides a small whole number plus the bias.
LITERAL, BLANKS, NO_VALUE = 253, 254, 255
_FORMATS = {"integer": (5, 10, 0), "number": (5, 12, 4), "time": (22, 20, 0)}
_NOMINAL, _SCALE = 1, 3


class Variable(NamedTuple):
    name: str
    label: str
    kind: Literal["integer", "number", "time", "text"]
    labels: Mapping[int, str] = {}
    width: int = 0
    """For text, the bytes of its longest value."""

    @property
    def segments(self) -> list[int]:
        """The widths of the variables that store it: 0 for a number, several for a long text."""
        if self.kind != "text":
            return [0]
        full = ceil(self.width / 252) - 1 if self.width > 255 else 0
        return [*[255] * full, max(self.width - 252 * full, 1)]


def legal_names(names: Iterable[str]) -> list[str]:
    """Unchanged where SPSS allows it, and distinct in any letter case."""
    taken, legal = set(KEYWORDS), []
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9_.]", "_", name).rstrip(".")
        stem = stem if stem[:1].isalpha() else f"v{stem}"
        candidate, number = stem[:64], 0
        while candidate.lower() in taken:
            number += 1
            candidate = f"{stem[:58]}_{number}"
        taken.add(candidate.lower())
        legal.append(candidate)
    return legal


def _slots(width: int) -> int:
    return max(ceil(width / 8), 1)


def _shortened(text: str, size: int) -> bytes:
    data = text.encode()
    return data if len(data) <= size else (data[: size - 3].decode(errors="ignore") + "…").encode()


def _integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _extension(subtype: int, size: int, data: bytes) -> bytes:
    return _integers(7, subtype, size, len(data) // size) + data if data else b""


def _variable_record(short: bytes, variable: Variable, width: int) -> bytes:
    code, shown, decimals = (1, width, 0) if width else _FORMATS[variable.kind]
    layout = code << 16 | shown << 8 | decimals
    label = _shortened(variable.label, 255)
    record = _integers(2, width, bool(label), 0, layout, layout) + short.ljust(8)
    if label:
        record += _integers(len(label)) + label.ljust(4 * ceil(len(label) / 4))
    return record + (_integers(2, -1, 0, 0, 0, 0) + b" " * 8) * (_slots(width) - 1)


def _labels_record(labels: Mapping[int, str], slot: int) -> bytes:
    record = _integers(3, len(labels))
    for value, text in labels.items():
        label = _shortened(text, 120)
        record += struct.pack("<dB", value, len(label)) + label.ljust(
            8 * _slots(len(label) + 1) - 1
        )
    return record + _integers(4, 1, slot)


def _dictionary(title: str, variables: Sequence[Variable], count: int) -> bytes:
    records, labels, display, long_texts, names, slot = b"", b"", b"", b"", [], 1
    for variable in variables:
        names.append(b"V%d=%s" % (slot, variable.name.encode()))
        if variable.labels:
            labels += _labels_record(variable.labels, slot)
        if len(variable.segments) > 1:
            long_texts += b"V%d=%05d\0\t" % (slot, variable.width)
        for width in variable.segments:
            records += _variable_record(b"V%d" % slot, variable, width)
            measure = _NOMINAL if width or variable.labels else _SCALE
            display += _integers(measure, 20 if width or variable.kind == "time" else 10, not width)
            slot += _slots(width)
    return b"".join(
        [
            b"$FL2" + b"@(#) SPSS DATA FILE Weigh-in".ljust(60),
            _integers(2, slot - 1, 1, 0, count) + struct.pack("<d", BIAS),
            f"{datetime.now(UTC):%d %b %y%H:%M:%S}".encode(),
            _shortened(title, 64).ljust(64) + bytes(3),
            records,
            labels,
            # A release number, then IEEE numbers, compression, little-endian, and UTF-8.
            _extension(3, 4, _integers(20, 0, 0, -1, 1, 1, 2, 65001)),
            _extension(4, 8, struct.pack("<3d", MISSING, -MISSING, nextafter(MISSING, 0))),
            _extension(11, 4, display),
            _extension(13, 1, b"\t".join(names)),
            _extension(14, 1, long_texts),
            _extension(20, 1, b"UTF-8"),
            _integers(999, 0),
        ]
    )


def _stored(variable: Variable, values: Sequence[Any]) -> np.ndarray[Any, Any]:
    """(rows, slots) of eight bytes each."""
    if variable.kind == "time":
        values = [value and (value - EPOCH).total_seconds() for value in values]
    if variable.kind != "text":
        numbers = np.array(values, "<f8")
        return np.where(np.isnan(numbers), MISSING, numbers)[:, None].view("<u8")
    size = 8 * sum(map(_slots, variable.segments))
    texts = [(value or "").encode() for value in values]
    if max(map(len, texts)) > variable.width:
        raise OverflowError(f"A value of {variable.name} is over its {variable.width} bytes.")
    # Each segment holds 255 bytes and one of padding.
    spaced = (b" ".join(text[at : at + 255] for at in range(0, len(text), 255)) for text in texts)
    return np.frombuffer(b"".join(text.ljust(size) for text in spaced), "<u8").reshape(
        -1, size // 8
    )


def _compressed(slots: np.ndarray[Any, Any], is_text: Sequence[bool]) -> bytes:
    """Eight one-byte codes, then those of the eight values that no code stands for, and so on."""
    numeric = np.logical_not(is_text)
    codes = np.where(slots == int.from_bytes(b" " * 8), BLANKS, LITERAL).astype(np.uint8)
    numbers = slots[:, numeric].view("<f8")
    small = (numbers == np.floor(numbers)) & (numbers > -BIAS) & (numbers < 252 - BIAS)
    codes[:, numeric] = np.select([small, numbers == MISSING], [numbers + BIAS, NO_VALUE], LITERAL)
    padding = (0, -codes.size % 8)
    codes, slots = (np.pad(part.ravel(), padding).reshape(-1, 8) for part in (codes, slots))
    kept = np.hstack([np.ones((len(codes), 1), bool), codes == LITERAL])
    return bytes(np.hstack([codes.view("<u8"), slots])[kept].data)


def sav_chunks(
    title: str, variables: Sequence[Variable], rows: Iterable[Sequence[object]], count: int
) -> Iterator[bytes]:
    """`count` is the number of rows. None and NaN become system-missing."""
    yield _dictionary(title, variables, count)
    is_text = [
        bool(width) for one in variables for width in one.segments for _ in range(_slots(width))
    ]
    remaining = iter(rows)
    # A multiple of eight rows fills its last block of codes.
    while batch := list(islice(remaining, 8 * ceil(10_000 / len(is_text)))):
        columns = zip(variables, zip(*batch, strict=True), strict=True)
        yield _compressed(np.hstack([_stored(*column) for column in columns]), is_text)
