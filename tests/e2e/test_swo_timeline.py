"""SWO's times and interrupts, from saved bytes and live; and SWO on chips where it is unusual."""

import json
import random
import re
import signal
import socket
from pathlib import Path

import pytest

from support.capture_file import HEADER_SIZE, TRACE, TRACE_KINDS, split
from support.events import Reader
from support.fwprof import SHARED_DATA, column, fwprof, report, warnings
from support.image import symbol_address
from support.recording import Recording
from support.sim import Chip, assert_shares, assert_workload_shares, workload
from support.swo import (DWT_CTRL, OVERFLOW, exception_packet, frames, pc_packet, sigrok,
                         start_tracing, time_packet)

REAL_CAPTURE = SHARED_DATA / "stm32f105-swo.bin"
HZ = 8_000_000
SYSTICK, IRQ_8, IRQ_28 = 15, 24, 44
TIMED = {"itm_control": 0x1000b, "dwt_control": 0x11201 | 2 << 1}


def firmware(*defines):
    return workload(*defines, name="interrupts")


def stored_events(hz=HZ):
    """(cycle, kind, interrupt, whether its time is exact) of each trace event in the capture."""
    data = Path("profile.fwprof").read_bytes()
    return [(round(time * hz), TRACE_KINDS[tag], fields[0], not fields[1])
            for start, end, kind in split(data) if kind == TRACE
            for time, tag, fields in Reader(data[start + HEADER_SIZE:end]).entries()]


def imported(data, *options, status=0):
    Path("swo.bin").write_bytes(data)
    return fwprof("import", firmware(), "swo.bin", *options, status=status)


def latencies():
    return {row["name"]: row for row in json.loads(fwprof("latency", "--json").stdout)["rows"]}


def cycles(distribution):
    return round(distribution["min"] * HZ), round(distribution["max"] * HZ)


def assert_handlers_take_their_cycles():
    rows = latencies()
    assert cycles(rows["IRQ 8"]["wall"]) == (500, 500)
    assert cycles(rows["IRQ 8"]["period"]) == (70001, 70001)
    assert cycles(rows["SysTick"]["cpu"]) == (20000, 20000)
    assert cycles(rows["SysTick"]["wall"]) == (20000, 20500)
    return rows


def saved_trace(run_for, **registers):
    with Chip(firmware(), pace=0) as chip, \
            socket.create_connection(("127.0.0.1", chip.ports["swo"])) as pin:
        start_tracing(chip, **registers)
        chip.run(run_for)
        chip.command("drop")
        return pin.makefile("rb").read()


@pytest.mark.skipif(not REAL_CAPTURE.exists(), reason="the capture from a real chip is not at hand")
def test_the_real_capture_has_eight_entries_each_cut_by_an_overflow():
    """It has no timestamps. Its 393 samples took 50 ms."""
    data = REAL_CAPTURE.read_bytes()
    assert sigrok(data, True, "dwt_exc").count("Enter: IRQ 28") == 8
    imported(data)
    assert "8 entries to IRQ 28" in warnings(report())["swo-no-clock"]
    assert stored_events() == []

    imported(data, "--rate", 7860)
    assert "may be off by 127 us" in warnings(report())["swo-coarse-times"]
    assert "IRQ 28" in latencies()
    events = stored_events(hz=7860)
    entries = [at for at, event in enumerate(events) if event[1] == "enter"]
    assert [events[at][2] for at in entries] == [IRQ_28] * 8
    assert [events[at + 1][1] for at in entries] == ["gap"] * 8
    assert latencies()["IRQ 28"].items() >= {"count": 8, "wall": None}.items()
    times = [events[at][0] for at in entries]
    assert {later - earlier for earlier, later in zip(times, times[1:])} <= {48, 49}


def test_sigrok_gives_the_same_interrupts_at_the_same_times():
    data = saved_trace(1_000_000, prescaler=0, **TIMED)
    theirs, waiting = [], []
    for line in sigrok(data, False, "dwt_exc:timestamp").splitlines():
        if found := re.search(r"(Enter|Exit): (SysTick|IRQ 8)", line):
            waiting.append((found[1].lower(), SYSTICK if found[2] == "SysTick" else IRQ_8))
        elif found := re.search(r"Timestamp: (\d+)", line):
            theirs += [(int(found[1]), *event) for event in waiting if "exact" in line]
            waiting = []
    imported(data, "--cpu-hz", HZ)
    ours = stored_events()
    assert len(theirs) > 40
    assert [(time - ours[0][0] + theirs[0][0], kind, number)
            for time, kind, number, exact in ours if kind != "gap" and exact] == theirs


def test_samples_are_on_the_clock_of_the_interrupts():
    imported(saved_trace(4_000_000, **TIMED), "--cpu-hz", HZ)
    assert_handlers_take_their_cycles()
    assert report()["rate"] == pytest.approx(HZ / 3072, rel=0.01)
    begin = latencies()["SysTick"]["worst_at"]
    assert column(report("--from", begin, "--to", begin + 20500 / HZ)).keys() <= \
        {"tick_handler", "timer_handler"}
    assert "tick_handler" not in column(report("--from", begin + 0.003, "--to", begin + 0.012))


def test_interrupts_need_no_samples_but_do_need_a_clock():
    data = saved_trace(4_000_000, itm_control=0x1000b, dwt_control=0x10001)
    assert "the core's clock from --cpu-hz" in imported(data, "--format", "swo", status=1).stderr
    imported(frames([(1, byte) for byte in data]), "--cpu-hz", HZ)
    assert_handlers_take_their_cycles()

    imported(saved_trace(1_000_000, **TIMED))
    assert "give the core's clock with --cpu-hz" in warnings(report())["swo-no-clock"]


@pytest.mark.parametrize("mishap", ["overflow", "late", "lost exit", "lost bytes"])
def test_no_duration_or_period_spans_a_mishap(mishap):
    """A handler of 100 cycles runs every 1,000, but for the mishap in every 40th."""
    sample = pc_packet(symbol_address(firmware(), "reset_handler"))
    chance, data = random.Random(3), b""
    for turn in range(400):
        packets = [sample, time_packet(600), exception_packet("enter", IRQ_8), time_packet(300),
                   exception_packet("exit", IRQ_8), exception_packet("return", 0), time_packet(100)]
        if turn % 40 == 39 and mishap == "overflow":
            packets[4:6] = [OVERFLOW]
        elif turn % 40 == 39 and mishap == "late":
            packets[3], packets[6] = time_packet(370, late=True), time_packet(30)
        elif turn % 40 == 39 and mishap == "lost exit":
            del packets[4:6]
        elif turn in (239, 339) and mishap == "lost bytes":
            packets[2:5] = [b"\xff" + chance.randbytes(2), b"\xf4"]
        data += b"".join(packets)
    imported(data, "--cpu-hz", HZ)
    row = latencies()["IRQ 8"]
    assert (cycles(row["wall"]), cycles(row["period"])) == ((100, 100), (1000, 1000))
    assert row["measured"] == 390 or mishap == "lost bytes" and row["measured"] > 300
    assert any(kind == "gap" for _, kind, _, _ in stored_events())


def record(chip, *options, hz=HZ, status=0):
    return fwprof("record", chip.elf, "--dap", chip.dap_address, "--method", "swo", "--baud",
                  2_000_000, *["--cpu-hz", hz] * bool(hz), *options, status=status)


def test_live_the_interrupts_are_traced_unless_times_are_unwanted():
    with Chip(firmware(), pace=HZ, cpu_hz=HZ) as chip:
        record(chip, "--samples", 1500)
        assert assert_handlers_take_their_cycles()["IRQ 8"]["count"] > 40
        assert_shares(report("--by", "context"), {"SysTick": 0.2})
        record(chip, "--samples", 100, "--no-times")
    assert "SysTick" not in column(report("--by", "context"))


def test_a_rate_that_is_asked_for_comes_before_the_timeline():
    """The wire has room for a sample in 448 cycles, or with interrupts, for one in 3,072."""
    with Chip(firmware(), pace=HZ, cpu_hz=HZ) as chip:
        assert "2,605 samples a second beside a timeline of interrupts; --no-times takes 17,858" \
            in record(chip, "--samples", 10).stderr
        with Recording(chip.elf, "--dap", chip.dap_address, "--method", "swo", "--baud", 2_000_000,
                       "--cpu-hz", HZ, "--rate", 20000) as recording:
            assert chip.word(DWT_CTRL) & 0x1021e == 6 << 1
            assert "it has at --rate 2605" in recording.finish(signal=signal.SIGINT)
        assert not {"swo-overflow", "swo-interrupts-dropped"} & set(warnings(report()))
        record(chip, "--samples", 300, "--rate", 2605)
    assert "IRQ 8" in latencies()


def test_the_baud_rate_of_a_pin_that_is_set_up_tells_the_clock():
    with Chip(firmware(), pace=HZ, cpu_hz=HZ) as chip:
        start_tracing(chip, dwt_control=0)
        record(chip, "--samples", 1500, hz=None)
    assert_handlers_take_their_cycles()


def test_a_wire_alone_has_a_timeline_and_a_wrong_clock_is_noticed():
    """The chip keeps to a tenth of the clock that fwprof is told, or less."""
    with Chip(firmware(), pace=HZ // 10) as chip:
        start_tracing(chip, **TIMED)
        fwprof("record", chip.elf, "--tcp", chip.swo_address, "--method", "swo", "--cpu-hz", HZ,
               "--samples", 500)
    assert cycles(latencies()["IRQ 8"]["wall"]) == (500, 500)
    assert "and not 8,000,000" in warnings(report())["swo-clock"]


def test_interrupts_that_swamp_the_wire_give_way_to_the_samples():
    with Chip(firmware("IRQ_PERIOD=1009"), pace=HZ, cpu_hz=HZ) as chip:
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--method", "swo", "--baud", 500_000,
               "--cpu-hz", HZ, "--samples", 1500)
        assert chip.word(DWT_CTRL) & 0xffffff == 0
    assert "swo-interrupts-dropped" in warnings(report())
    assert_shares(report(), {"timer_handler": 500 / 1009, "tick_handler": 0.2})


@pytest.mark.parametrize("model, hz, options, registers", [
    ("stm32f4", 16_000_000, [], [0xe0042004]),
    ("stm32h745", 16_000_000, [], [0x5c001004, 0x5c004000, 0x5c003010, 0x5c0030f0]),
    ("nrf52", 64_000_000, [], [0x4000055c]),
    ("imxrt", 33_000_000, [], []),
    (None, 16_000_000, ["--trace-hz", 16_000_000], [])])
def test_the_pin_is_set_up_where_and_as_the_family_needs(model, hz, options, registers):
    """At a wrong baud rate, this chip sends garbage."""
    with Chip(workload(), model=model, pace=hz, cpu_hz=hz) as chip:
        before = [chip.word(address) for address in registers]
        record(chip, "--samples", 500, *options, hz=hz)
        assert [chip.word(address) for address in registers] == before
        assert chip.stats()["swo_overflows"] == 0
    assert_workload_shares(report())
    assert report()["losses"]["gaps"] == 0


@pytest.mark.parametrize("model, options, message", [
    ("rp2350", [], "the RP2350 has no SWO pin"),
    ("psoc6", ["--core", 1], "SWO has a clock of its own; give it with --trace-hz"),
    ("nrf52", ["--trace-hz", 5_000_000], "a trace clock of 5,000,000 Hz cannot send SWO")])
def test_a_pin_that_cannot_be_set_up_is_refused(model, options, message):
    with Chip(workload(), model=model) as chip:
        assert message in record(chip, *options, status=1).stderr
