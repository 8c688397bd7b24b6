"""`latency` on made-up captures, whose true durations are known as they are made."""

import json
import math
import random
import re
from pathlib import Path

import pytest

from support.capture_file import MASKED, TRACE, Capture, flat, split
from support.fwprof import fwprof, warnings
from support.schedule import TICK, simulate

MS = 1e-3


def latency(*arguments):
    return json.loads(fwprof("latency", "--json", *arguments).stdout)


def rows(*arguments):
    return {row["name"]: row for row in latency(*arguments)["rows"]}


def assert_describes(figures, values):
    values = sorted(values)
    assert [figures["min"], figures["mean"], figures["max"]] == pytest.approx(
        [values[0], sum(values) / len(values), values[-1]], abs=1e-9)
    for key, share in ("p50", 0.5), ("p99", 0.99):
        assert figures[key] == pytest.approx(values[math.ceil(share * len(values)) - 1], rel=0.01)


def spans(*pairs, name="work", capture=None):
    capture = capture or Capture()
    for begin, end in pairs:
        if begin is not None:
            capture.event(begin * MS, "begin", name)
        if end is not None:
            capture.event(end * MS, "end", name)
    return capture


@pytest.mark.parametrize("seed", [1, 2])
def test_every_figure_equals_the_scheduler_s_own(seed):
    capture, done, _ = simulate(seed)
    capture.save()
    found = rows()
    for name, jobs in done.items():
        row = found[name]
        assert (row["kind"], row["count"]) == ("task", len(jobs))
        assert_describes(row["wall"], [(end - due) * TICK for due, _, end, _ in jobs])
        assert_describes(row["cpu"], [work * TICK for *_, work in jobs])
        longest = max(jobs, key=lambda job: job[2] - job[0])
        assert row["worst_at"] == pytest.approx(longest[0] * TICK)
    waits = [(start - due) * TICK for due, start, *_ in done["slow"]]
    assert found["slow"]["wait"]["max"] == pytest.approx(max(waits))
    assert found["fast"]["period"]["p50"] == pytest.approx(50 * TICK, rel=0.01)
    jobs = sum(done.values(), [])
    assert_describes(found["job"]["wall"], [(end - start) * TICK for _, start, end, _ in jobs])
    assert_describes(found["job"]["cpu"], [work * TICK for *_, work in jobs])
    assert found["IRQ 28"]["handler"] == "uart_handler"
    assert found["IRQ 28"]["wall"]["max"] == pytest.approx(4 * TICK)


def test_quantiles_hold_from_nanoseconds_to_minutes():
    draw = random.Random(3)
    lengths = [round(10 ** draw.uniform(-7, 2), 9) for _ in range(3000)]
    spans(*((1e5 * i, 1e5 * i + length / MS) for i, length in enumerate(lengths))).save()
    assert_describes(rows()["work"]["wall"], lengths)


@pytest.mark.parametrize("kind", ["gap", "reset"])
def test_nothing_is_measured_across_a_gap(kind):
    capture = spans((1, 2), (11, None), (None, 52), (61, 63), (71, 72))
    capture.event(11.5 * MS, kind).save()
    result = latency()
    row = result["rows"][0]
    assert (row["count"], row["wall"]["max"], row["period"]["max"]) == (3, 2 * MS, 10 * MS)
    assert list(warnings(result)) == ["event-gaps"] and "40.5 ms" in warnings(result)["event-gaps"]


def test_an_interrupt_whose_ends_are_lost_is_still_counted():
    capture = Capture()
    for time in range(8):
        capture.event(time, "enter", 44).event(time + 0.1, "gap")
    capture.save()
    assert rows()["IRQ 28"].items() >= {"count": 8, "measured": 0, "wall": None}.items()
    assert re.search(r"8( +\?){6} +IRQ 28", fwprof("latency").stdout)
    assert "no duration" in fwprof("latency", "--budget", "IRQ 28=1", status=1).stderr


def test_a_damaged_record_is_a_gap():
    capture = Capture().event(0, "mark", "start")
    data = bytearray(spans(*((10 * i, 10 * i + 1) for i in range(20)), capture=capture).data(4))
    data[[end for _, end, kind in split(data) if kind == TRACE][3] - 1] ^= 1
    Path("profile.fwprof").write_bytes(data)
    result = latency()
    assert result["rows"][0]["wall"]["max"] == MS
    assert set(warnings(result)) == {"event-gaps", "damaged-file"}


def test_spans_that_never_end_or_end_twice_are_reported():
    capture = spans((1, 2), (11, None), (21, 22), (31, 32), name="leaky")
    spans((3, 4), (None, 5), (13, 14), name="double", capture=capture)
    spans((None, 0.5), (6, 7), (32, None), name="joined late", capture=capture)
    spans((8, None), name="hung", capture=capture)
    spans((15, 19), (16, 18), (23, None), (24, 25), name="recursive", capture=capture).save()
    assert {name: (row["count"], row["never_ended"], row["ended_twice"])
            for name, row in rows().items()} == {
        "leaky": (3, 1, 0), "double": (2, 0, 1), "joined late": (1, 0, 0), "hung": (0, 1, 0),
        "recursive": (3, 1, 0)}
    result = fwprof("latency")
    assert "'leaky' at 0.011 s" in result.stderr and "'double' at 0.005 s" in result.stderr


def test_an_interrupt_may_begin_a_span_that_a_task_ends():
    capture = Capture().event(0, "switch", "reader")
    for time in 1, 2:
        capture.event(time * MS, "enter", 20).event(time * MS, "begin", "byte")
        capture.event((time + 0.1) * MS, "exit")
    spans((None, 5), (None, 7), name="byte", capture=capture).save()
    row = rows()["byte"]
    assert (row["wall"]["min"], row["wall"]["max"], row["cpu"]) == (4 * MS, 5 * MS, None)


def test_an_end_after_a_gap_does_not_end_another_task_s_span():
    capture = Capture().event(0, "switch", "a")
    spans((1, 2), (3, None), (11, 15), (None, 13), capture=capture).event(4 * MS, "gap")
    capture.event(10 * MS, "switch", "b").event(12 * MS, "switch", "a")
    capture.event(14 * MS, "switch", "b").save()
    row = rows()["work"]
    assert (row["count"], row["wall"]["max"], row["ended_twice"]) == (2, 4 * MS, 0)


def test_a_task_that_moves_between_cores_keeps_its_times():
    capture = Capture().event(0, "switch", "idle0").event(0, "switch", "idle1", core=1)
    capture.event(1 * MS, "ready", "mover").event(2 * MS, "switch", "mover")
    capture.event(3 * MS, "switch", "idle0").event(5 * MS, "switch", "mover", core=1)
    capture.event(7 * MS, "block", reason="queue", core=1).event(7 * MS, "switch", "idle1", core=1)
    capture.event(8 * MS, "mark", "core 0 is still traced").save()
    row = rows()["mover"]
    assert [row[key]["max"] for key in ("wall", "cpu", "wait")] == [6 * MS, 3 * MS, 1 * MS]


def inversion(lock="flash_lock"):
    """Control runs for 1 ms in every 20. Once it meets a held mutex, and once it is woken late."""
    capture = Capture(has_stacks=1).task("control", 3).task("radio", 2).task("logger", 1)
    capture.event(0, "switch", "logger")
    for period in range(1, 20):
        time = 20 * period + 5 * (period == 12)
        capture.event(time * MS, "ready", "control").event(time * MS, "switch", "control")
        if period == 5:
            capture.event(99 * MS, "begin", "erase")
            capture.event(100.5 * MS, "block", reason="mutex", on=lock, holder="logger")
            capture.event(100.5 * MS, "switch", "logger").event(102 * MS, "switch", "radio")
            capture.event(105 * MS, "block", reason="queue").event(105 * MS, "switch", "logger")
            capture.event(108 * MS, "end", "erase")
            capture.event(108 * MS, "ready", "control").event(108 * MS, "switch", "control")
            time = 107.5
        capture.event((time + 1) * MS, "block", reason="delay")
        capture.event((time + 1) * MS, "switch", "logger")
    for time in 101, 106, 107, 150:
        capture.sample(["log", "flash_erase"], 1, task="logger", at=time * MS)
    capture.sample(["send"], 1, task="radio", at=103 * MS)
    return capture.sample(["dump", "exit_critical"], 6, task="logger", flags=MASKED | 1 << 2,
                          at=245 * MS, delay=5.5 * MS)


def test_the_worst_case_is_explained():
    inversion().save()
    assert fwprof("latency", "--worst", "control").stdout == """\
control (task) took 8.50 ms at 0.1 s, its longest of 19; the median is 1.00 ms
  It ran for 1.00 ms, and was blocked for 7.50 ms.
  It was blocked on mutex flash_lock for 7.50 ms, held by logger (priority 1).
  Priority inversion: control (priority 3) waited for logger (priority 1), which was itself \
preempted by radio (priority 2) for 3.00 ms. Hold the mutex for less time, or let it inherit \
priority.
  Instead ran: logger for 4.50 ms, radio for 3.00 ms.
  Meanwhile: 'erase' in logger for 8.00 ms.
  Hot stacks, of 4 samples:
    75%  logger: log > flash_erase
    25%  radio: send

control (task) began 5.00 ms late, at 0.245 s; its period is 20.0 ms
  Instead ran: logger for 5.00 ms.
  Critical section: interrupts were masked for at least 5.50 ms, by exit_critical from dump.
  Hot stacks, of 6 samples:
   100%  logger: dump > exit_critical > [masked]
"""


def test_names_stay_text():
    inversion('\x1b[2J"\n').event(1, "begin", 'a="b"').event(2, "end", 'a="b"').save()
    assert "\x1b" not in fwprof("latency", "--worst", "control").stdout
    assert '\x1b[2J"\n' in latency("--worst", "control")["stories"][0]["lines"][2]
    fwprof("latency", "--budget", 'a="b"=0.5', status=3)


@pytest.mark.parametrize("budgets, status, words", [
    (["control=9ms"], 0, "within budget"),
    (["control=0.0085"], 0, "within budget"),
    (["task:control=8499us"], 3, "took 8.50 ms at 0.1 s"),
    (["control=9ms", "erase=1ms"], 3, "over budget: erase"),
    (["contrl=9ms"], 1, "did you mean 'control'"),
    (["span:control=9ms"], 1, "among those seen are erase"),
    (["control=1ms", "absent=1"], 1, "'absent'"),
    (["control"], 2, "such as control=2ms"),
    (["control=fast"], 2, "such as control=2ms"),
])
def test_a_budget_is_a_gate(budgets, status, words):
    inversion().save()
    result = fwprof("latency", *(f"--budget={budget}" for budget in budgets), status=status)
    assert words in result.stderr


def test_a_span_that_hangs_is_over_its_budget():
    spans((1, 2), (11, None)).event(1, "mark", "later").save()
    assert "at least 989 ms" in fwprof("latency", "--budget", "work=2ms", status=3).stderr


def test_a_span_that_hangs_at_once_is_over_its_budget_too():
    spans((1, None)).event(1, "mark", "later").save()
    result = fwprof("latency", "--budget", "work=2ms", status=3)
    assert "at least 999 ms" in result.stderr and "both began and ended" in result.stdout
    assert "within" not in fwprof("latency", "--budget", "work=2", status=1).stderr


def test_a_name_that_was_never_seen_hides_no_other_verdict():
    spans((1, 5)).save()
    result = fwprof("latency", "--budget", "absent=1", "--budget", "work=2ms", status=1)
    assert "over budget: work" in result.stderr and "'absent'" in result.stderr


@pytest.mark.parametrize("options", [[], ["--to", "50ms"]])
def test_a_core_whose_events_end_early_is_not_taken_to_hang(options):
    capture = spans((1, 2), (3, None))
    for at in 1, 100:
        capture.event(at * MS, "mark", "other", core=1)
    capture.save()
    result = fwprof("latency", "--budget", "work=2ms", *options)
    assert "warning" not in result.stderr


def test_a_range_counts_only_what_lies_inside_it():
    inversion().save()
    row = rows("--from", "104ms", "--to", "200.5ms")["control"]
    assert (row["count"], row["wall"]["max"]) == (4, MS)


def test_the_table_has_a_line_for_each_kind_of_time():
    inversion().save()
    text = fwprof("latency").stdout
    assert re.search(r"19 +1.00 ms +1.39 ms +1.00 ms +8.50 ms +8.50 ms +0.10* s +control\n", text)
    assert re.search(r"CPU time\n.* wait to run\n.* period, jitter 10.0 ms\n", text)


def test_samples_alone_give_no_latency():
    flat({"main": 5}).save()
    assert "--exact --trace" in fwprof("latency", status=1).stderr
