"""Writes and reads the runtime's stream, from docs/internals/wire-format.md and none of our C."""

import struct
from dataclasses import dataclass

HEADER, RECORDS, STEPPED_RECORDS = 1, 2, 8
STOPPED = 1 << 26
HEADER_FIELDS = ("format clock_hz period sent skipped overflowed backlog runtime runtime_high "
                 "runtime_code build_id build_id_rest").split()


def check_of(words):
    check = 0x66777072
    for word in words:
        check = (check ^ word) * 0x9E3779B1 & 0xFFFFFFFF
        check = (check ^ check >> 15) * 0x9E3779B1 & 0xFFFFFFFF
        check = check ^ check >> 13
    return check


@dataclass
class Frame:
    kind: int
    sequence: int
    payload: list
    continued: int = 0
    step: int = 0

    def __bytes__(self):
        words = [0xF90000F6 | self.kind << 20 | self.step << 16 | len(self.payload) << 8,
                 self.sequence % 2**24 << 8 | self.continued, *self.payload]
        return struct.pack(f"<{len(words) + 1}I", *words, check_of(words))


def parse(data):
    """The frames of an undamaged little-endian stream with no text in it."""
    words = struct.unpack(f"<{len(data) // 4}I", data)
    frames, at = [], 0
    while at < len(words):
        start, place = words[at:at + 2]
        end = at + 2 + (start >> 8 & 0xFF)
        assert start & 0xFF0000FF == 0xF90000F6 and words[end] == check_of(words[at:end])
        frames.append(Frame(start >> 20 & 15, place >> 8, list(words[at + 2:end]), place & 0xFF,
                            start >> 16 & 15))
        at = end + 1
    return frames


def header_fields(frame):
    assert frame.kind == HEADER
    return dict(zip(HEADER_FIELDS, frame.payload))


def context(task=0, interrupt=0, late=False):
    return task << 16 | interrupt << 3 | late << 2 | 1


def long_record(kind, words, argument=0):
    return [len(words) << 16 | argument << 8 | kind << 2 | 3, *words]


def task_record(number, name, first=True):
    padded = name.encode().ljust(len(name.encode()) // 4 * 4 + 4, b"\0")
    return long_record(3, [context(number), *struct.unpack(f"<{len(padded) // 4}I", padded)], first)


def named_task(number, identity, name):
    """A task's record in version 2."""
    _, *words = task_record(number, name)
    return long_record(3, [words[0], identity, *words[1:]])


def packed(task, pc):
    return [pc % 2**22 << 10 | task << 3 | 5]


def is_sample(record):
    return record[0] & 3 != 3 or record[0] & 0xFF == 3


def encode(records, runtime, frame_words=61, **fields):
    """The frames of a whole run. Each record is a list of words."""
    fields = {"format": 0x401, "clock_hz": 1000000, "period": 1000, "runtime": runtime, **fields}
    words = [word for record in records for word in record]
    # For each word: the words of its record from it on, unless it begins one; and samples before.
    rest = [left if left < len(record) else 0
            for record in records for left in range(len(record), 0, -1)]
    begins = [is_sample(record) and not index for record in records for index in range(len(record))]
    frames, sent = [], 0
    kind = RECORDS if fields["format"] & 0xFF == 1 else STEPPED_RECORDS

    def add_header(flags=0):
        values = {**fields, "sent": sent, "format": fields["format"] | flags}
        frames.append(Frame(HEADER, len(frames), [values.get(name, 0) for name in HEADER_FIELDS]))

    for at in range(0, len(words), frame_words):
        if len(frames) % 16 == 0:
            add_header()
        payload = words[at:at + frame_words]
        frames.append(Frame(kind, len(frames), payload, min(rest[at], len(payload))))
        sent += sum(begins[at:at + frame_words])
    add_header(STOPPED)
    return frames


def join(frames):
    return b"".join(map(bytes, frames))
