"""The page's timeline: what goes into it, and through browser/timeline.mjs, how it behaves."""

import json
import re
from pathlib import Path

from e2e.test_faults import fail_each_allocation
from support.browser import run_in_browser
from support.capture_file import ADDRESSES, ASLEEP, MASKED, Capture
from support.emulation import run
from support.fwprof import ROOT, build_firmware, column, fwprof, report
from support.timed_capture import plant, save_repeated

MARKUP = "<img src=x onerror=alert(1)>&amp;\"%,+"
# Each is a view of a page, and the options with which export narrows a capture to the same part.
PARTS = [
    ("plant", "range=0.37,0.3781", ["--from", "0.37", "--to", "0.3781"]),
    ("plant", "range=0.6,0.7&task=idle", ["--from", "0.6", "--to", "0.7", "--task", "idle"]),
    ("awkward", "range=0.002,0.009", ["--from", "0.002", "--to", "0.009"]),
    ("awkward", "core=1", ["--core", "1"]),
    ("inlined", "range=0.002,0.009", ["--from", "0.002", "--to", "0.009", "--inline"]),
]


def awkward():
    """Samples alone, with each thing that makes sums hard."""
    capture = Capture()
    site = ("walk", "app.c", 1, 30)
    ADDRESSES[site,] = 0x800001  # A call's address is odd, and an interrupted PC even.
    call = capture.place(site)
    stacks = [([call, call, call, "walk/mix"], {}), ([call, "leaf"], {"cut": True}),
              ([call, "leaf", "handler"], {"interrupt": 15}), ([call, 0x9000], {}), ([], {}),
              ([call, "wait"], {"flags": ASLEEP}), ([call, "unlock"], {"flags": MASKED | 4}),
              ([call, "leaf"], {"flags": MASKED}), ([], {"cut": True})]
    for turn in range(40):
        stack, details = stacks[turn % len(stacks)]
        capture.sample(stack, 1 + turn, at=turn / 2000, core=turn // 2 % 2, **details)
    return capture


def calls():
    capture = Capture().event(0, "switch", "main").event(0.001, "call", "parse")
    for start, length in [(0.002, 1e-4), (0.003, 40e-9), (0.004, 2e-3)]:
        capture.event(start, "call", "lex").event(start + length, "return")
    return capture.event(0.007, "return").event(0.008, "begin", "open").event(300, "mark", "end")


def cores():
    """A task that moves from one core to the other, and nested interrupts."""
    capture = Capture().task("idle", 0, idle=True)
    for at, kind, what, core in [(0, "switch", "net", 0), (0, "switch", "idle", 1),
                                 (4, "switch", "idle", 0), (4, "switch", "net", 1),
                                 (5, "enter", 16, 1), (6, "enter", 17, 1), (7, "exit", 17, 1),
                                 (8, "exit", 16, 1), (10, "mark", "a", 0), (10, "mark", "b", 1)]:
        capture.event(at, kind, what, core=core)
    return capture


def markup():
    capture = Capture().event(0, "switch", MARKUP).event(1, "begin", MARKUP)
    capture.event(2, "value", MARKUP, value=-3).event(2, "mark", MARKUP).event(2, "enter", 16)
    capture.handler(16, MARKUP).event(3, "exit").sample(MARKUP, 1, task=MARKUP, at=3.5)
    capture.event(4, "block", reason="mutex", on=MARKUP, holder="b").event(4, "switch", "b")
    return capture.event(7, "switch", MARKUP).event(8, "end", MARKUP)


def phases(count=2000):
    """Samples alone: one half of start-up, and then one that is three quarters asleep."""
    capture = Capture()
    for turn in range(count):
        asleep = turn >= count / 2 and turn % 4
        capture.sample("boot" if turn < count / 2 else "poll", 1, at=turn / 1000,
                       flags=ASLEEP if asleep else 0)
    return capture


def test_in_the_browser():
    Path("app.c").write_text("".join(f"line({number});\n" for number in range(1, 40)))
    untimed = Capture().sample("crc", 9, task="a").sample("send", 1, task="b")
    for name, capture in [("plant", plant()), ("awkward", awkward()), ("inlined", awkward()),
                          ("calls", calls()), ("untimed", untimed), ("markup", markup()),
                          ("phases", phases()), ("cores", cores())]:
        options = ["--inline"] * (name == "inlined")
        fwprof("export", capture.save(f"{name}.fwprof"), "-o", f"{name}.html", *options)
    for number, (name, _, options) in enumerate(PARTS):
        fwprof("export", f"{name}.fwprof", *options, "-o", f"part{number}.html")
    quarter = Capture()
    for turn in range(100):
        quarter.sample("work", 1, task="ab"[turn % 4 > 0], at=turn / 1000)
    fwprof("export", quarter.save(), "--task", "a", "-o", "filtered.html")
    fwprof("export", "plant.fwprof", "plant.fwprof", "-o", "merged.html")
    fwprof("export", "plant.fwprof", "--base", "plant.fwprof", "-o", "compared.html")
    Path("parts.json").write_text(json.dumps([part[:2] for part in PARTS]))
    Path("latency.json").write_text(fwprof("latency", "plant.fwprof", "--json").stdout)
    fwprof("export", save_repeated(phases(1000), 1100, "long.fwprof"), "-o", "long.html")
    Path("long.json").write_text(json.dumps(report("long.fwprof", "--from", "7", "--to", "9.6")))
    Path("markup.json").write_text(json.dumps(MARKUP))
    run_in_browser("timeline.mjs")


def test_the_examples_causes_are_found_in_three_clicks():
    elf = build_firmware(*sorted((ROOT / "examples" / "motor").glob("*.c")), board="mps2-an386",
                         profile="trace", flags=["-DSECONDS=2"])
    run(elf, board="mps2-an386")
    fwprof("export", "-o", "motor.html")
    findings = json.loads(fwprof("advise", "--json").stdout)["findings"]
    size = column(report(), "size")[findings[0]["function"]]
    Path("motor.json").write_text(json.dumps({"findings": findings, "size": size}))
    run_in_browser("motor.mjs")


def test_each_allocation_can_fail():
    markup().event(8, "call", "f").event(9, "return").save()
    fail_each_allocation("export", "--format", "html", "-o", "-", step=3)


def test_too_many_events_are_refused_with_a_range_to_try():
    capture = Capture()
    for turn in range(10_000):
        capture.event(turn / 10_000, "mark", "tick")
    save_repeated(capture, 401, "profile.fwprof")
    error = fwprof("export", "-o", "out.html", status=1).stderr
    assert "4,000,000 events" in error and not Path("out.html").exists()
    assert re.search(r"--from (\S+) --to (\d+\.\d+)", error).groups() == ("0.000000", "399.999999")
    fwprof("export", "--from", "400", "-o", "out.html")
    assert '"events": 10000,' in Path("out.html").read_text()
