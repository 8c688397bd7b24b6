"""A capture file's timed part, read from docs/internals/capture-file.md; and script.h's events."""

from dataclasses import dataclass, field
from pathlib import Path

from support import capture_file as layout
from support.fwprof import build_firmware

PROFILER = 0xFFFE
REASONS = layout.BLOCK_REASONS
TASKS = ["control", "a task whose name is too long t", "idle"]


@dataclass
class Timed:
    events: list = field(default_factory=list)  # (seconds, event), with none of the profiler's
    samples: list = field(default_factory=list)  # (seconds, weight, task)
    profiler: list = field(default_factory=list)  # the seconds of its entries and exits, in turn

    def sequence(self):
        return [event for _, event in self.events]

    def times(self, *event):
        return [time for time, other in self.events if other[:len(event)] == event]

    def stretches(self):
        """The runs of events between gaps."""
        result = [[]]
        for event in self.sequence():
            if event[0] in ("gap", "reset"):
                result.append([])
            else:
                result[-1].append(event)
        return [stretch for stretch in result if stretch]


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def number(self):
        value = shift = 0
        while self.data[self.at] & 0x80:
            value |= (self.data[self.at] & 0x7F) << shift
            self.at, shift = self.at + 1, shift + 7
        self.at += 1
        return value | self.data[self.at - 1] << shift

    def names(self):
        while self.at < len(self.data):
            number, size = self.number(), self.number()
            self.at += size
            yield number, self.data[self.at - size:self.at].decode(errors="replace")

    def entries(self):
        time = [self.number() for _ in range(6)][2]
        while self.at < len(self.data):
            tag = self.data[self.at]
            self.at += 1
            time += self.number()
            yield time / 1e9, tag & 31, [self.number() for _ in range(tag >> 5)] + [0] * 6


def timed(path="profile.fwprof"):
    data = Path(path).read_bytes()
    records = [(kind, Reader(data[start + layout.HEADER_SIZE:end]))
               for start, end, kind in layout.split(data)]
    names = {layout.TASKS: {0: None}, layout.LABELS: {0: None}}
    for kind, reader in records:
        if kind in names:
            names[kind].update(reader.names())
    tasks, labels = names[layout.TASKS], names[layout.LABELS]
    result = Timed()
    for kind, reader in records:
        if kind == layout.TIMED_SAMPLES:
            result.samples += [(time, fields[2] + 1, tasks[fields[1]])
                               for time, _, fields in reader.entries()]
        for time, tag, (what, value, reason, on, holder, *_) in (
                reader.entries() if kind == layout.TRACE else []):
            name, value = layout.TRACE_KINDS[tag], value >> 1 ^ -(value & 1)
            if name in ("enter", "exit") and what == PROFILER:
                result.profiler.append(time)
                continue
            rest = ([what] if name in ("enter", "exit", "call", "return")
                    else [tasks[what]] if name in ("switch", "ready")
                    else [REASONS[reason], labels[on], tasks[holder]] if name == "block"
                    else [labels[what], value] if name == "value"
                    else [value] if name == "gap" else [labels[what]] if what else [])
            result.events.append((time, (name, *rest)))
    return result


def script(rounds=600, first=0):
    """What tests/firmware/events/script.h records."""
    events = []
    for turn in range(first, rounds):
        task, interrupt = TASKS[turn % 3], [3, 15, 63, 64, 300][turn % 5]
        events += [("ready", task), ("switch", task), ("begin", "pass"), ("value", "round", turn),
                   ("enter", interrupt),
                   ("value", "wide \u00b5", (1000 - turn * turn + 2**31) % 2**32 - 2**31),
                   ("exit", interrupt), *[("mark", "pass")] * (turn % 10 == 0), ("end", "pass"),
                   [("block", "mutex", "bus_lock", TASKS[1]), ("block", "queue", "mail", None),
                    ("block", "delay", None, None)][turn % 3]]
    return events


def situation(name, *flags):
    """The ELF that runs that function of tests/firmware/events/situations.c."""
    return build_firmware("events/situations.c", options=["--runtime"],
                          flags=[f"-DSITUATION={name}", *flags])


def is_part_of(part, whole):
    """Whether the one list is an unbroken part of the other."""
    return any(whole[at:at + len(part)] == part for at, item in enumerate(whole) if item == part[0])
