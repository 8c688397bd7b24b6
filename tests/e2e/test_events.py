"""Timed events from the runtime: every port and transport, losses, clocks and damage."""

import json
import random
import re
from bisect import bisect
from pathlib import Path

import pytest

from support import stream
from support.boards import SIMULATED, TESTED_BOARDS, run_alone
from support.emulation import run
from support.events import TASKS, script, situation, timed
from support.fwprof import FIXTURES, build_firmware, fwprof, report, shares, warnings
from support.image import symbols

TICK = 1 / 25e6
INSTRUCTION = 32e-9


def scripted(board="mps2-an385", *options, flags=()):
    return build_firmware("events/script.c", board=board, profile="trace", options=options,
                          flags=flags)


def imported(elf, data):
    Path("input.bin").write_bytes(data)
    fwprof("import", elf, "input.bin")
    return timed()


def played(name, *flags):
    """The capture of a situation, which leaves its stream in fwprof.stream."""
    elf = situation(name, *flags)
    status, printed = run_alone("mps2-an385", elf)
    assert status == 0, printed
    Path("console.txt").write_bytes(printed)
    return imported(elf, Path("fwprof.stream").read_bytes())


def values(capture, name):
    return [event[2] for event in capture.sequence() if event[:2] == ("value", name)]


def dropped(capture):
    return sum(event[1] for event in capture.sequence() if event[0] == "gap")


def assert_samples_are_in_their_tasks(capture):
    """A sample knows its task apart from the switches. The two differ only inside the hook."""
    switches = [(time, event[1]) for time, event in capture.events if event[0] == "switch"]
    times = [time for time, _ in switches]
    wrong = [(time, task) for time, _, task in capture.samples if time > times[0]
             and switches[bisect(times, time) - 1][1] != task]
    assert len(capture.samples) > 20
    assert all(switches[bisect(times, time)][1] == task for time, task in wrong)
    assert len(wrong) < len(capture.samples) / 8


@pytest.mark.parametrize("board", [board for board in TESTED_BOARDS if board != SIMULATED])
def test_every_port_records_every_kind_beside_stacks(board):
    run(scripted(board), board=board)
    capture = timed()
    assert capture.sequence() == script()
    assert_samples_are_in_their_tasks(capture)
    assert not {"dropped-events", "event-clock", "late-samples"} & set(warnings(report()))
    assert shares(report(), "total")["main"] > 0.5


@pytest.mark.parametrize("options, flags", [
    (["--transport", "uart"], []), (["--transport", "rtt"], []), (["--timer", "nmi"], []),
    (["--memory", 3000], []), ([], ["-DFWPROF_PORTABLE"])],
    ids=lambda value: "".join(map(str, value)))
def test_every_transport_and_timer(options, flags):
    run(scripted("mps2-an385", *options, flags=flags))
    assert timed().sequence() == script()


@pytest.mark.parametrize("name, chunk", [("pulled", 256), ("pulled", 7), ("without_timer", 64),
                                         ("without_timer", 0), ("beside_tables", 256)])
def test_any_reader_and_no_timer_will_do(name, chunk):
    assert played(name, f"-DCHUNK={chunk}").sequence() == script()
    assert (report()["total"] > 0) == (name != "without_timer")


@pytest.mark.parametrize("flag", ["-munaligned-access", "-mno-unaligned-access"])
def test_names_and_tasks_beyond_the_cache_and_a_control_block_that_is_used_again(flag):
    assert played("with_many_names", flag).sequence() == [
        event for count in range(1000)
        for event in [("switch", f"{count // 10:02}"), ("value", f"{count * 7 % 100:02}", count)]]


def test_a_full_buffer_drops_counts_and_leaves_a_gap():
    capture = played("neglected")
    stretches = [[event[2] for event in stretch] for stretch in capture.stretches()]
    assert len(stretches) == 2 and stretches[0][0] == 0 and capture.sequence()[-1][0] == "gap"
    assert all(stretch == list(range(stretch[0], stretch[-1] + 1)) for stretch in stretches)
    assert dropped(capture) == 6000 - sum(map(len, stretches))
    assert f"{dropped(capture):,} events" in warnings(report())["dropped-events"]


def test_a_stop_is_a_gap():
    first, second = played("with_a_pause").stretches()
    assert first == script(30) and second == [("switch", TASKS[59 % 3]), *script(90, 60)]


def test_every_priority_records_and_only_an_nmi_can_be_turned_away():
    capture = played("at_every_priority")
    made = int(re.search(r"made (\d+)", Path("console.txt").read_text())[1])
    thread, systick, nmi = (values(capture, name) for name in ["thread", "systick", "nmi"])
    assert thread == list(range(20000)) and systick == list(range(len(systick)))
    assert len(systick) > 1000 and len(nmi) > 100 and nmi == sorted(set(nmi))
    assert 0 < dropped(capture) == made - len(thread + systick + nmi)
    # Each of the NMI's is missing only where the timeline has a gap.
    gaps, times = capture.times("gap"), capture.times("value", "nmi")
    assert all(any(times[at] <= gap <= times[at + 1] for gap in gaps)
               for at in range(len(nmi) - 1) if nmi[at + 1] != nmi[at] + 1)


def test_unprivileged_code_is_turned_away_and_told_of():
    assert played("unprivileged").sequence() == [
        ("mark", "unprivileged"), ("gap", 1), ("mark", "privileged again")]
    assert "unprivileged code" in warnings(report())["dropped-events"]


@pytest.mark.parametrize("name", ["as_the_clock_wraps", "by_16_bits", "by_systick_with_no_timer"])
def test_time_stays_true_through_wraps_and_silences(name):
    capture = played(name)
    offsets = [time - ticks * TICK for time, ticks in
               zip(capture.times("value"), values(capture, "stopwatch"))]
    assert len(offsets) == 9 and capture.times("value")[-1] > 0.84
    # The stopwatch is read first, and an event that must define its name takes longest.
    assert max(offsets) - min(offsets) < 1000 * INSTRUCTION
    if "no_timer" not in name:
        assert_samples_are_in_their_tasks(capture)
    assert "event-clock" not in warnings(report())


def test_each_kind_of_event_captures_a_clock_that_needs_it():
    assert played("by_a_captured_clock").sequence() == [
        event for count in range(1000)
        for event in [("value", "count", count), ("enter", 20 + count % 80),
                      ("exit", 20 + count % 80)]]


def test_a_clock_whose_rate_is_given_wrongly_is_found_out():
    played("by_a_clock_of_another_rate")
    measured = re.search(r"about ([\d.]+) MHz and not at 6.25", warnings(report())["event-clock"])
    assert float(measured[1]) == pytest.approx(25, rel=0.05)


def test_the_fixture_reads():
    capture = imported(FIXTURES / "stream-v2-events.elf",
                       (FIXTURES / "stream-v2-events.bin").read_bytes())
    assert capture.sequence() == script(90)
    assert (capture.events[-1][0], capture.samples[-1]) == (0.00668324, (0.0060834, 1, "idle"))


def long_stream():
    clean = played("pulled", "-DROUNDS=3000")
    return situation("pulled", "-DROUNDS=3000"), Path("fwprof.stream").read_bytes(), clean


def test_damage_costs_events_and_never_makes_a_wrong_one():
    elf, data, clean = long_stream()
    place = {entry: at for at, entry in enumerate(clean.events)}
    draw = random.Random(1)
    for kind in ["drop", "flip", "insert"] * 3:
        damaged = bytearray(data)
        for _ in range(12):
            at, size = draw.randrange(100, len(damaged)), draw.choice([1, 1, 2, 4, 300, 1500])
            damaged[at:at + size * (kind != "insert")] = (
                b"" if kind == "drop" else draw.randbytes(size) if size > 1 or kind == "insert"
                else bytes([damaged[at] ^ 1 << draw.randrange(8)]))
        capture = imported(elf, damaged)
        last, task = None, None
        for time, event in capture.events:
            if event[0] == "gap":
                last = None
            elif (time, event) in place:
                # Between two gaps, nothing is missing but the exit of an entry that was.
                between = clean.events[last + 1:place[time, event]] if last is not None else []
                assert all(other[0] == "exit" for _, other in between)
                last = place[time, event]
            else:
                task = [other for when, other in clean.events
                        if other[0] == "switch" and when <= time + 100e-6][-2:]
                assert event in task, "only the running task may be told anew"
        assert set(capture.samples) <= set(clean.samples) | {
            (time, weight, f"task {number}") for time, weight, _ in clean.samples
            for number in [1, 2, 3]}
        assert len(capture.events) > len(clean.events) / 3 and capture.times("gap")


def test_a_late_join_keeps_one_clock():
    elf, data, clean = long_stream()
    capture = imported(elf, data[len(data) // 3 + 1:])
    stretch = capture.stretches()[-1]
    assert len(stretch) > 5000 and stretch[2:] == clean.sequence()[2 - len(stretch):]
    shift = clean.events[-1][0] - capture.events[-1][0]
    assert shift > 0.05
    assert [time + shift for time, _, _ in capture.samples[-50:]] == pytest.approx(
        [time for time, _, _ in clean.samples[-50:]], abs=2e-9)


def test_what_waited_for_a_late_reader_is_left_out():
    played("joined_late")
    capture = imported(situation("joined_late"), Path("fwprof.stream").read_bytes()[10:])
    counts = values(capture, "count")
    assert 2000 < counts[0] and counts == list(range(counts[0], 5000)) and len(counts) > 1000
    assert capture.samples[0][0] == 0 and capture.events[-1][0] < 1.7
    assert "dropped-events" not in warnings(report())


def test_a_task_s_latencies_cover_every_boot():
    elf, data, _ = long_stream()
    imported(elf, data)
    once = {key: row["count"] for key, row in latencies().items()}
    imported(elf, 3 * data)
    assert "task" in {kind for kind, _ in once}
    assert {key: row["count"] for key, row in latencies().items()} == {
        key: 3 * count for key, count in once.items()}


def test_after_a_reset_time_goes_on():
    elf, data, clean = long_stream()
    capture = imported(elf, stream.join(stream.parse(data)[:100]) + data)
    before, after = capture.stretches()
    assert before == clean.sequence()[:len(before)] and after == clean.sequence()
    shift = capture.events[-1][0] - clean.events[-1][0]
    assert -2e-9 <= shift - capture.times("reset")[0] < 0.2
    assert capture.samples[-1][0] - shift == pytest.approx(clean.samples[-1][0], abs=2e-9)


def latencies(*arguments):
    rows = json.loads(fwprof("latency", "--json", *arguments).stdout)["rows"]
    return {(row["kind"], row["name"]): row for row in rows}


def test_durations_agree_with_the_emulator_s_within_the_events_own_cost():
    """The firmware has no word of its interrupt; and the truth is of a build with no events."""
    run(build_firmware("events/handlers.cpp", profile="trace", options=["--rate", 100]))
    measured = latencies()
    assert report()["overhead"] < 0.02
    run(build_firmware("events/handlers.cpp", flags=["-DFWPROF_DISABLE"]), "--exact", "--trace")
    true = latencies()
    interrupt = next(key for key in true if key[0] == "interrupt")
    assert abs(measured[interrupt]["count"] - true[interrupt]["count"]) <= 0.05 * 70 + 1
    # Each figure may hold one event's worth, and at worst a new packet's; quantiles are to 1%.
    for ours, theirs in [(("span", "filtering"), ("function", "filter")), (interrupt, interrupt)]:
        for figure, instructions in [("min", 50), ("mean", 90), ("max", 1000)]:
            excess = measured[ours]["cpu"][figure] - true[theirs]["cpu"][figure]
            assert -2 * TICK <= excess <= instructions * INSTRUCTION, (ours, figure)
    assert measured["span", "filtering"]["count"] == true["function", "filter"]["count"] == 300


def test_disabled_events_leave_nothing_and_unnamed_ones_link_no_recorder():
    disabled = build_firmware("events/handlers.cpp", flags=["-DFWPROF_DISABLE"])
    assert run_alone("mps2-an385", disabled)[0] == 0
    assert not [name for name, _, _ in symbols(disabled) if "fwprof" in name]
    sampling = build_firmware("sampling/split.c", profile="sample")
    assert not re.search("event|recorder|packet", str(symbols(sampling)))
    unnamed = build_firmware("events/handlers.cpp", profile="sample")
    run(unnamed)
    assert not timed().events and "fwprof_recorder_record" not in str(symbols(unnamed))
