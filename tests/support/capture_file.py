"""Writes and splits capture files from docs/internals/capture-file.md alone, as a check on both."""

import struct
import zlib
from pathlib import Path

SIGNATURE = b"\x89FWPROF\n"
HEADER_SIZE = 18
METADATA, FILES, FUNCTIONS, PLACES, FRAMES, TASKS, SAMPLES, CALLS, WARNINGS, END = range(1, 11)
TASK_DETAILS, HANDLERS, DELAYS, LABELS, TIMED_SAMPLES, TRACE = range(11, 17)
TRACE_KINDS = ["switch", "enter", "exit", "begin", "end", "value", "mark", "ready", "block", "call",
               "return", "trigger", "gap", "reset"]
BLOCK_REASONS = ["other", "mutex", "semaphore", "queue", "delay", "notification", "suspended"]
ASLEEP, MASKED = 1, 2
UNITS = {"samples": 0, "instructions": 1, "ticks": 2}
TAGS = {"cpu": 2, "firmware": 3, "identity": 4, "method": 5, "source": 6, "big_endian": 7,
        "address_size": 8, "unit": 9, "rate": 10, "seconds": 11, "dropped_samples": 14,
        "dropped_calls": 15, "gaps": 16, "stopped_share": 18, "has_stacks": 19, "has_calls": 20,
        "has_call_times": 21, "ending": 22}
# A place has one address in every capture, as it has in captures of one firmware.
ADDRESSES = {}


def encode(*values):
    """Numbers as varints; texts and bytes after their length."""
    result = bytearray()
    for value in values:
        if isinstance(value, (str, bytes)):
            data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
            result += encode(len(data)) + data
            continue
        while value >= 0x80:
            result.append(value & 0x7f | 0x80)
            value >>= 7
        result.append(value)
    return bytes(result)


def record(kind, payload, version=1):
    header = struct.pack("<4sBBII", b"\xf5REC", version, kind, len(payload), zlib.crc32(payload))
    return header + struct.pack("<I", zlib.crc32(header)) + payload


def split(data):
    """The (start, end, kind) of each record of a sound file."""
    start = len(SIGNATURE)
    while start + HEADER_SIZE <= len(data):
        kind, size = struct.unpack_from("<BI", data, start + 5)
        yield start, start + HEADER_SIZE + size, kind
        start += HEADER_SIZE + size


class Capture:
    """A made-up capture. A function is "name" or "name@file"; "a/b" is b inlined into a."""

    def __init__(self, unit="samples", rate=1000, **metadata):
        self.metadata = {"cpu": "cortex-m", "firmware": "/src/app.elf", "identity": "1234",
                         "method": "stream", "unit": UNITS[unit], "rate": float(rate), **metadata}
        self.entries = {kind: [] for kind in range(FILES, TIMED_SAMPLES) if kind != END}
        self.tracks = {}
        self.numbers = {kind: {} for kind in self.entries}

    def _number(self, kind, key, first, fields):
        known = self.numbers[kind]
        if key not in known:
            known[key] = first + len(known)
            self.entries[kind].append(encode(known[key], *fields()))
        return known[key]

    def _line(self, name, path, first, line):
        file = self._number(FILES, path, 1, lambda: [path]) if path else 0
        number = self._number(FUNCTIONS, (name, path), 0, lambda: [file, first, name])
        return number, file, 10 + number if line is None else line

    def place(self, *lines):
        """An address. Each line is (function, file, first line, line), the innermost first."""
        address = ADDRESSES.setdefault(lines, 0x1000 + 2 * len(ADDRESSES))
        if lines not in self.numbers[PLACES]:
            self.numbers[PLACES][lines] = address
            fields = [field for line in lines for field in self._line(*line)]
            self.entries[PLACES].append(encode(address, len(lines), *fields))
        return address

    def address(self, place):
        """A number is an address as it is: one from place(), or else one in no function."""
        if isinstance(place, int):
            return place
        functions = [function.partition("@") for function in reversed(place.split("/"))]
        return self.place(*((name, path.replace("|", "/") or "app.c", 1, None)
                            for name, _, path in functions))

    def _task(self, task):
        return self._number(TASKS, task, 1, lambda: [task.partition("#")[0]]) if task else 0

    def _label(self, label):
        return self._number(LABELS, label, 1, lambda: [label]) if label else 0

    def task(self, task, priority=None, idle=False):
        flags = int(idle) | 2 * (priority is not None)
        self.entries[TASK_DETAILS].append(encode(self._task(task), flags, priority or 0, 0, 0))
        return self

    def handler(self, interrupt, name):
        self.entries[HANDLERS].append(encode(interrupt, name))
        return self

    def event(self, at, kind, what=None, value=0, reason="other", on=None, holder=None, core=0):
        """One of TRACE_KINDS at `at` seconds. `what` is its task, interrupt, label or function."""
        if kind == "call":
            key = (0, self.address(what))
            what = self._number(FRAMES, key, 2, lambda: key)
        elif kind not in ("enter", "exit"):
            what = (self._task if kind in ("switch", "ready", "block") else self._label)(what)
        fields = [what or 0, 2 * value if value >= 0 else -2 * value - 1,
                  BLOCK_REASONS.index(reason), self._label(on), self._task(holder)]
        self.tracks.setdefault((TRACE, core), []).append(
            (round(at * 1e9), TRACE_KINDS.index(kind), fields, kind not in ("gap", "reset")))
        return self

    def sample(self, stack, weight, cut=False, task=None, interrupt=0, flags=0, at=None, core=0,
               delay=0):
        """`stack` is a list from the outermost frame, or one place. A task may be "name#n"."""
        if isinstance(stack, list) and len(stack) > 1:
            self.metadata.setdefault("has_stacks", True)
        frame = int(cut)
        for place in stack if isinstance(stack, list) else [stack]:
            key = (frame, self.address(place))
            frame = self._number(FRAMES, key, 2, lambda: key)
        number = self._task(task)
        self.entries[SAMPLES].append(encode(frame, number, interrupt, core, flags, weight))
        if delay:
            self.entries[DELAYS].append(
                encode(frame, number, interrupt, core, flags, round(delay * 1e9)))
        if at is not None:
            fields = [frame, number, weight - 1, flags, interrupt, round(delay * 1e9)]
            self.tracks.setdefault((TIMED_SAMPLES, core), []).append(
                (round(at * 1e9), 0, fields, weight))
        return self

    def call(self, caller, callee, count, own=0, total=0, longest=0, flags=0):
        self.metadata.setdefault("has_calls", True)
        site = self.address(caller) if caller else 0
        self.entries[CALLS].append(
            encode(site, self.address(callee), count, own, total, longest, flags))
        return self

    def warn(self, code, text):
        self.entries[WARNINGS].append(encode(code, text))
        return self

    def _fields(self):
        for name, value in self.metadata.items():
            if not isinstance(value, str):
                value = struct.pack("<d" if isinstance(value, float) else "<Q", value)
            yield encode(TAGS[name], value)

    def _timed_records(self, size):
        for (kind, core), track in self.tracks.items():
            track = sorted(track, key=lambda entry: entry[0])
            for sequence, start in enumerate(range(0, len(track), size)):
                entries = track[start:start + size]
                times = [entry[0] for entry in entries]
                header = encode(core, sequence, times[0], times[-1] - times[0],
                                sum(entry[3] for entry in entries),
                                sum({1 << entry[1] for entry in entries}))
                yield record(kind, header + b"".join(
                    bytes([tag | len(fields) << 5]) + encode(time - before, *fields)
                    for before, (time, tag, fields, _) in zip(times[:1] + times, entries)))

    def data(self, entries_per_record=1000):
        metadata = record(METADATA, b"".join(self._fields()))
        body = [record(kind, b"".join(entries[start:start + entries_per_record]))
                for kind, entries in self.entries.items()
                for start in range(0, len(entries), entries_per_record)]
        body += self._timed_records(entries_per_record)
        return b"".join([SIGNATURE, metadata, *body, metadata, record(END, b"")])

    def save(self, path="profile.fwprof"):
        Path(path).write_bytes(self.data())
        return path


def flat(weights, **metadata):
    """A capture with those weights by function."""
    capture = Capture(**metadata)
    for name, weight in weights.items():
        capture.sample(name, weight)
    return capture
