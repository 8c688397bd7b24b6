"""Writes capture files with any names and stacks, from the format's specification."""

import struct
import zlib
from collections import Counter
from pathlib import Path

ASLEEP, MASKED = 1, 2
ROOT_FRAME, CUT_SHORT_FRAME = 0, 1
METADATA, FILES, FUNCTIONS, PLACES, FRAMES, TASKS, SAMPLES, CALLS, WARNINGS, END = range(1, 11)
UNITS = ["samples", "instructions", "ticks"]
TAGS = {name: tag for tag, name in enumerate(
    "cpu firmware identity method source big_endian address_size unit rate seconds date "
    "sample_weight dropped_samples dropped_calls gaps invalid_reads stopped_share has_stacks "
    "has_calls has_call_times".split(), 2)}
REALS = {"rate", "seconds", "date", "sample_weight", "stopped_share"}
ENTRIES_IN_A_RECORD = 10000


def encode(*values):
    """Numbers as unsigned LEB128, and texts and bytes after their length."""
    result = bytearray()
    for value in values:
        data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        number = data if isinstance(data, int) else len(data)
        while number > 0x7f:
            result.append(number & 0x7f | 0x80)
            number >>= 7
        result.append(number)
        result += b"" if isinstance(data, int) else data
    return bytes(result)


def record(kind, payload):
    header = b"\xf5REC" + struct.pack("<BBII", 1, kind, len(payload), zlib.crc32(payload))
    return header + struct.pack("<I", zlib.crc32(header)) + payload


def metadata_field(name, value):
    if name in REALS:
        value = struct.pack("<d", value)
    elif name == "unit":
        value = bytes([UNITS.index(value)])
    elif not isinstance(value, str):
        value = struct.pack("<Q", value)
    return encode(TAGS[name], value)


class Capture:
    """Where an address is wanted, a name stands for a place in the function of that name."""

    def __init__(self, **metadata):
        self.metadata = {"cpu": "cortex-m", "firmware": "app.elf", "identity": "1234",
                         "method": "stream", "address_size": 4, "unit": "samples", "rate": 1000,
                         **metadata}
        self.entries = {kind: [] for kind in (WARNINGS, FILES, FUNCTIONS, PLACES, FRAMES, TASKS,
                                              SAMPLES, CALLS)}
        self.numbers = {}
        self.weights = Counter()

    def number(self, kind, first, *fields):
        """The number of the entry with those fields, which is added if it is new."""
        key = (kind, fields)
        if key not in self.numbers:
            self.numbers[key] = first + len(self.entries[kind])
            self.entries[kind].append(encode(self.numbers[key], *fields))
        return self.numbers[key]

    def file(self, path):
        return self.number(FILES, 1, path) if path else 0

    def place(self, *lines, address=None):
        """An address. Each line is (function, file, first line, line), the innermost first."""
        key = (PLACES, lines, address)
        if key not in self.numbers:
            self.numbers[key] = address or 0x1000 + 4 * len(self.entries[PLACES])
            fields = [number for name, path, first, line in lines for number in (
                self.number(FUNCTIONS, 0, self.file(path), first, name), self.file(path), line)]
            self.entries[PLACES].append(encode(self.numbers[key], len(lines), *fields))
        return self.numbers[key]

    def address(self, place):
        return self.place((place, "app.c", 1, 2)) if isinstance(place, str) else place

    def add(self, stack, weight, task=None, interrupt=0, core=0, flags=0, cut_short=False):
        """Adds a sample, whose stack starts with the outermost caller."""
        frame = CUT_SHORT_FRAME if cut_short else ROOT_FRAME
        for place in stack:
            frame = self.number(FRAMES, 2, frame, self.address(place))
        if len(stack) > 1:
            self.metadata.setdefault("has_stacks", True)
        self.weights[frame, self.number(TASKS, 1, task) if task else 0, interrupt, core,
                     flags] += weight
        return self

    def call(self, caller, callee, count, own=0, total=0, longest=0):
        self.metadata.setdefault("has_calls", True)
        self.entries[CALLS].append(encode(self.address(caller), self.address(callee), count, own,
                                          total, longest, 0))
        return self

    def warn(self, code, text):
        self.entries[WARNINGS].append(encode(code, text))
        return self

    def save(self, path="profile.fwprof"):
        self.entries[SAMPLES] = [encode(*key, weight) for key, weight in self.weights.items()]
        fields = b"".join(metadata_field(*item) for item in self.metadata.items())
        records = [record(kind, b"".join(entries[start:start + ENTRIES_IN_A_RECORD]))
                   for kind, entries in self.entries.items()
                   for start in range(0, len(entries), ENTRIES_IN_A_RECORD)]
        Path(path).write_bytes(b"".join([b"\x89FWPROF\n", record(METADATA, fields), *records,
                                         record(END, b"")]))
        return Path(path)
