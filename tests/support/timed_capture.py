"""A made-up capture with every kind of event, whose times the tests know."""

import random
from pathlib import Path

from support.capture_file import (ASLEEP, HEADER_SIZE, MASKED, SAMPLES, SIGNATURE, Capture, encode,
                                  record, split)

PERIOD = 10_000  # Times here are in microseconds.
SAMPLE_PERIOD = 250
SYSTICK, UART = 15, 21
INVERTED, HELD_UP, LOST = 37, 61, 80
AFTER_MASKING = MASKED | 4


class Script:
    """Writes events as they happen, and samples whatever runs."""

    def __init__(self):
        self.capture = Capture(rate=1e6 / SAMPLE_PERIOD, has_stacks=True)
        self.now = 0
        self.next_sample = 1
        self.task = None

    def event(self, kind, what=None, **details):
        self.capture.event(self.now / 1e6, kind, what, **details)
        if kind == "switch":
            self.task = what

    def work(self, length, *stack, **details):
        self.now += length
        while self.next_sample < self.now:
            self.capture.sample(list(stack), 1, task=self.task, at=self.next_sample / 1e6,
                                **details)
            self.next_sample += SAMPLE_PERIOD

    def interrupt(self, number, length, handler, wakes):
        self.event("enter", number)
        self.work(length, handler, interrupt=number)
        self.event("ready", wakes)
        self.event("exit", number)


def control_pass(script, chance, turn):
    script.interrupt(SYSTICK, 20, "tick", "control")
    script.event("switch", "control")
    script.event("begin", "control pass")
    script.work(300 + chance.randrange(60), "control_task", "read_sensors", "crc")
    if turn == INVERTED:
        script.event("block", reason="mutex", on="flash_lock", holder="logger")
        script.event("switch", "logger")
        script.work(1000, "log_task", "flash_erase")
        script.interrupt(UART, 40, "uart_handler", "radio")
        script.event("switch", "radio")
        script.work(2000, "radio_task", "decode", "crc")
        script.event("block", reason="queue", on="packets")
        script.event("switch", "logger")
        script.work(2500, "log_task", "flash_erase")
        script.event("ready", "control")
        script.event("switch", "control")
        script.event("mark", "deadline missed")
        script.event("trigger")
    script.work(700 + chance.randrange(200), "control_task", "steer/clamp")
    script.event("end", "control pass")
    script.event("value", "error", value=turn % 20 - 5)
    script.event("block", reason="delay")


def plant(turns=100):
    """A control loop that is once inverted and once held up by masking, with one gap."""
    chance = random.Random(1)
    script = Script()
    script.capture.metadata["seconds"] = turns * PERIOD / 1e6
    for name, priority in [("control", 3), ("radio", 2), ("logger", 1), ("idle", 0)]:
        script.capture.task(name, priority, idle=name == "idle")
    script.capture.handler(SYSTICK, "tick").handler(UART, "uart_handler")
    script.event("switch", "idle")
    script.now = 100
    for turn in range(turns):
        control_pass(script, chance, turn)
        if turn != INVERTED:
            script.event("switch", "idle")
            script.work(1500, "idle_task", flags=ASLEEP)
            script.interrupt(UART, 30 + chance.randrange(10), "uart_handler", "radio")
            script.event("switch", "radio")
            script.work(500 + 400 * (turn // 10 % 6), "radio_task", "decode", "crc")
            script.event("block", reason="queue", on="packets")
        script.event("switch", "logger")
        script.work(400, "log_task", "format", "format", "put")
        end = min(100 + (turn + 1) * PERIOD, turns * PERIOD)
        if turn == HELD_UP:
            script.work(end - script.now, "log_task", "format")
            script.now += 3000
            script.capture.sample(["log_task", "save_settings"], 12, task="logger", delay=0.003,
                                  flags=AFTER_MASKING, at=(script.now - 1) / 1e6)
            script.next_sample += 3000
            continue
        script.event("gap" if turn == LOST else "switch", None if turn == LOST else "idle")
        script.work(end - script.now, "idle_task", flags=ASLEEP)
    return script.capture


def save_repeated(capture, times, path):
    """Saves a capture of one core and at most a second, that many times over, and quickly."""
    capture.metadata["seconds"] = float(times)
    data = capture.data(entries_per_record=10**6)
    parts = [SIGNATURE]
    for start, end, kind in split(data):
        if track := capture.tracks.get((kind, 0)):
            first = min(entry[0] for entry in track)
            rest = data[start + HEADER_SIZE + len(encode(0, 0, first)):end]
            parts += [record(kind, encode(0, turn, first + turn * 10**9) + rest)
                      for turn in range(times)]
        else:
            parts.append(data[start:end] * (times if kind == SAMPLES else 1))
    Path(path).write_bytes(b"".join(parts))
    return path
