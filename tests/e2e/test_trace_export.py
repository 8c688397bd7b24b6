"""`export --format trace`, through the Firefox Profiler's and speedscope's own readers."""

import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

from support.browser import need_package, run_in_browser
from support.capture_file import Capture, flat
from support.emulation import periodic, run
from support.fwprof import ROOT, fwprof, wait_until
from support.process import Process
from support.schedule import TICK, simulate


def export(*options):
    fwprof("export", "-o", "trace.json", *options)
    return json.loads(Path("trace.json").read_text())["traceEvents"]


def firefox_markers():
    """Each thread's markers by name, as the Firefox Profiler's command line sums them up."""
    need_package("@firefox-devtools/profiler-cli")
    program = ROOT / "node_modules/.bin/profiler-cli"
    folder = tempfile.TemporaryDirectory()  # The path of a socket must be short.
    environment = {**os.environ, "PROFILER_CLI_SESSION_DIR": folder.name}

    def ask(*words):
        return subprocess.run([program, *words, "--session", "test"], env=environment,
                              capture_output=True, text=True).stdout

    # Its `load` allows the daemon only half a second to start, and any other command that comes
    # too early removes the daemon's socket.
    with folder, Process(program, "--daemon", Path("trace.json").resolve(), "--session", "test",
                         env=environment, logged=True):
        log = Path(folder.name, "test.log")
        wait_until(lambda: log.exists() and "Daemon ready" in log.read_text(), "the daemon")
        threads = wait_until(
            lambda: re.findall(r"(t-\d+): (.*) \[tid", ask("profile", "info", "--all")), "threads")
        return {name: {group["markerName"]: group for group in json.loads(
            ask("thread", "markers", "--thread", handle, "--json"))["byType"]}
            for handle, name in threads if "middle" not in name and "idle" not in name}


def assert_slices_nest(events):
    """Perfetto drops a slice that straddles another of its thread."""
    open_ends = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        begin, ends = round(event["ts"] * 1000), open_ends[event["tid"]]
        while ends and ends[-1] <= begin:
            ends.pop()
        ends.append(begin + round(event["dur"] * 1000))
        assert len(ends) == 1 or ends[-1] <= ends[-2]


def test_the_firefox_profiler_finds_the_scheduler_s_own_durations():
    capture, done, ran = simulate(5, ticks=7000)
    capture.save()
    assert_slices_nest(export())
    threads = firefox_markers()
    for task in "fast", "slow":
        lengths = [(end - start) * TICK * 1000 for _, start, end, _ in done[task]]
        spans = threads[task]["job"]
        assert spans["count"] == len(lengths)
        assert spans["durationStats"]["max"] == pytest.approx(max(lengths))
        assert "blocked on a delay" in threads[f"{task}: state"]
    for group, name in [(threads["core 0: interrupts"]["IRQ 28 (uart_handler)"], "[interrupts]"),
                        (threads["core 0: samples"]["slow_work"], "slow")]:
        assert group["count"] * group["durationStats"]["avg"] == pytest.approx(
            ran.count(name) * TICK * 1000)


def test_speedscope_reads_a_trace_of_functions():
    run(periodic(), "--exact", "--trace", "--duration", 0.05)
    assert_slices_nest(export())
    rows = json.loads(fwprof("latency", "--json").stdout)["rows"]
    Path("expected.json").write_text(json.dumps(
        {row["name"]: row["wall"]["mean"] * row["count"] for row in rows
         if row["name"] in ("job", "untouched")}))
    run_in_browser("speedscope_trace.mjs")


def test_spans_that_overlap_values_marks_and_gaps_are_all_there():
    name = 'a "b"\n</script>'
    capture = Capture().event(1, "begin", name).event(2, "begin", "other").event(3, "end", name)
    capture.event(4, "end", "other").event(5, "value", "depth", value=-7).event(5, "mark", "missed")
    capture.event(6, "begin", "lost").event(7, "gap").event(9, "trigger").save()
    events = export()
    assert_slices_nest(events)
    assert [(event["ph"], event["name"], event["ts"] / 1e6, event.get("dur"), event.get("args"))
            for event in events if event["ph"] != "M"] == [
        ("b", name, 1, None, None), ("e", name, 3, None, None),
        ("b", "other", 2, None, None), ("e", "other", 4, None, None),
        ("i", "missed", 5, None, None), ("C", "depth", 5, None, {"value": -7}),
        ("X", "lost", 6, 1e6, {"cut": True}), ("X", "[gap]", 7, 2e6, None),
        ("i", "[trigger]", 9, None, None)]


def test_a_range_keeps_the_task_that_was_running():
    Capture().event(0, "switch", "a").event(1, "switch", "b").event(9, "switch", "a").save()
    assert [(event["name"], event["ts"], event["dur"]) for event in export("--from=4", "--to=5")
            if event.get("cat") == "task"] == [("b", 4e6, 1e6)]


def test_what_has_no_timeline_is_refused():
    words = ["export", "--format", "trace", "-o", "out"]
    flat({"main": 3}).save()
    assert "has no times" in fwprof(*words, status=1).stderr
    simulate(1, ticks=100)[0].save()
    assert "one file" in fwprof(*words, *2 * ["profile.fwprof"], status=1).stderr
    assert "only --from" in fwprof(*words, "--task", "fast", status=2).stderr
    assert not Path("out").exists()
