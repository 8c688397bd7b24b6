"""The runtime's transports: the pull call and RTT, slow wires, NMIs and unprivileged code."""

import re
import socket
import subprocess
from pathlib import Path

import pytest

from support import stream
from support.boards import qemu_command
from support.fwprof import build_firmware, column, free_port, fwprof, report, shares, warnings
from support.sim import Chip, OpenOcd
from support.statistics import share_margin


def over_wire(**settings):
    """Runs sampling/wires.c and imports its stream. Gives the expiries, and what import printed."""
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    elf = build_firmware("sampling/wires.c", options=["--runtime"], flags=flags)
    command = [word + ",userspace=on" * word.startswith("enable=")
               for word in qemu_command("mps2-an385", elf)]
    printed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    fired, fired_after_stop = map(int, printed.stdout.split())
    # Unprivileged code leaves it to the next expiry to stop the timer.
    assert fired_after_stop <= (settings.get("CONTROL") == 3)
    semihosted = settings.get("TRANSPORT") == "fwprof_semihosting"
    if semihosted:
        Path("fwprof.stream").replace("wire.bin")
    return fired, fwprof("import", elf, "wire.bin"), elf


def last_header():
    return stream.header_fields(stream.parse(Path("wire.bin").read_bytes())[-1])


def assert_nothing_lost(fired, unseen=0):
    result = report()
    assert fired - unseen <= result["total"] <= fired
    assert not any(result["losses"].values()) and "[unknown]" not in column(result)
    assert last_header()["format"] & stream.STOPPED


def assert_split(effective_samples):
    counts = column(report())
    assert counts["minor"] / (counts["minor"] + counts["major"]) == pytest.approx(
        0.3, abs=share_margin(0.3, effective_samples))


@pytest.mark.parametrize("settings", [
    {"READ_SIZE": 1, "MEMORY": 256, "RATE": 5000},
    {"READ_SIZE": 67, "READ_OFFSET": 1},
    {"READ_SIZE": 4096, "MEMORY": 16384},
    {"TRANSPORT": "fwprof_rtt", "MEMORY": 256, "RATE": 2000},
    {"TRANSPORT": "fwprof_rtt", "SEGGER": 1, "READ_SIZE": 37},
], ids=str)
def test_every_sample_arrives(settings):
    fired, _, _ = over_wire(**settings)
    assert_nothing_lost(fired)
    assert_split(fired / 2)


def interrupted_stream(scenario, unseen=0):
    elf = build_firmware("sampling/regions.c", options=["--runtime"],
                         flags=[f"-DSCENARIO={scenario}"])
    printed = subprocess.run(qemu_command("mps2-an385", elf), stdin=subprocess.DEVNULL,
                             capture_output=True, check=True)
    fwprof("import", elf, "wire.bin")
    assert_nothing_lost(int(printed.stdout), unseen)


def test_a_short_region_is_sampled_evenly_and_its_restarts_lose_nothing():
    # An expiry inside fwprof_stop is no sample.
    interrupted_stream("regions", unseen=15)
    counts = column(report())
    for name in ["major", "minor", "last"]:
        assert counts[name] / 3000 == pytest.approx(0.1, abs=share_margin(0.1, 3000))
    assert "timer-stopped" not in warnings(report())


def test_reading_until_a_flush_is_over_ends_on_a_uart():
    interrupted_stream("flushing")


def test_the_last_frame_always_tells_of_the_stop():
    interrupted_stream("stopping", unseen=2)


def test_log_text_between_reads_is_passed_on():
    fired, imported, _ = over_wire(LOG=1, READ_SIZE=64)
    lines = imported.stdout.splitlines()
    assert len(lines) > 300 and lines == [f"line {number}" for number in range(len(lines))]
    assert report()["total"] == fired and not warnings(report())


def test_reading_alone_finds_that_the_timer_has_stopped():
    fired, _, _ = over_wire(LOSE_TIMER=1, MILLISECONDS=50)
    assert report()["total"] == fired and "timer-stopped" in warnings(report())


@pytest.mark.parametrize("control", [2, 3], ids=["privileged", "unprivileged"])
@pytest.mark.parametrize("transport", ["fwprof_pull", "fwprof_rtt", "fwprof_semihosting"])
def test_an_nmi_in_a_drain_tears_and_loses_nothing(transport, control):
    fired, _, _ = over_wire(NMI=1, FLUSH=1, TASKS=1, CYCLE_TURNS=2000, MILLISECONDS=150, RATE=15000,
                            TRANSPORT=transport, CONTROL=control)
    assert_nothing_lost(fired, unseen=control == 3)
    assert column(report())["fwprof_encode"] > 50
    assert {"major", "minor"} <= set(column(report("--task", "working")))
    assert not {"major", "minor"} & set(column(report("--task", "reading")))


def test_an_nmi_in_a_drain_tears_no_stack():
    fired, _, _ = over_wire(NMI=1, FLUSH=1, STACK_BYTES=512, MEMORY=8192, CYCLE_TURNS=2000,
                            MILLISECONDS=100, RATE=2000)
    assert_nothing_lost(fired)
    assert shares(report(), "total")["main"] > 0.99


@pytest.mark.parametrize("settings", [
    {},
    {"TRANSPORT": "fwprof_rtt"},
    # The wire is served only just before `minor`, and the ring would fill before `major` began.
    {"CYCLE_TURNS": 1562500, "MEMORY": 1024, "BYTES_PER_SECOND": 100000},
], ids=str)
def test_a_slow_wire_drops_without_bias(settings):
    fired, _, _ = over_wire(**{"BYTES_PER_SECOND": 11520, "MILLISECONDS": 3000, **settings})
    header, result = last_header(), report()
    assert header["sent"] + header["skipped"] + header["overflowed"] == fired
    assert result["losses"]["dropped_samples"] == fired - header["sent"] > fired / 2
    assert result["total"] == pytest.approx(fired, rel=0.1)
    assert "unbiased" in warnings(result)["dropped-samples"]
    assert_split(header["sent"] / 3)
    # The margin is that of the samples that came, and not of those that they stand for.
    assert result["rows"][0]["margin"] / result["total"] > 0.8 / header["sent"] ** 0.5


def independent_samples(result):
    share = result["rows"][0]["self"] / result["total"]
    return share * (1 - share) * (1.96 * result["total"] / result["rows"][0]["margin"]) ** 2


@pytest.mark.parametrize("rate, settings", [
    (3500, {}),
    (15000, {"TRANSPORT": "fwprof_rtt"}),
    (2000, {"STACK_BYTES": 512, "MEMORY": 4096}),
], ids=str)
def test_asking_for_too_much_still_yields_what_the_wire_carries(rate, settings):
    over_wire(BYTES_PER_SECOND=11520, MILLISECONDS=3000, RATE=rate, **settings)
    header = last_header()
    assert Path("wire.bin").stat().st_size > 0.95 * 3 * 11520 and header["skipped"] > 0
    assert independent_samples(report()) > 0.8 * header["sent"]
    assert header["overflowed"] < 0.01 * 3 * rate


def test_the_rate_that_is_named_fits():
    over_wire(BYTES_PER_SECOND=11520, MILLISECONDS=3000)
    rate = int(re.search(r"(\d+) Hz would fit", warnings(report())["dropped-samples"])[1])
    assert 2200 <= rate <= 2600
    fired, _, _ = over_wire(BYTES_PER_SECOND=11520, MILLISECONDS=3000, RATE=rate)
    assert_nothing_lost(fired)


def test_a_full_ring_is_counted_and_a_late_reader_skips_it():
    _, _, elf = over_wire(DEAF_MILLISECONDS=1000, MILLISECONDS=1500, MEMORY=1024)
    assert "undercounted" in warnings(report())["dropped-samples"]
    assert report()["seconds"] == pytest.approx(float(Path("seconds.txt").read_text()), rel=0.02)

    Path("late.bin").write_bytes(Path("wire.bin").read_bytes()[10:])
    fwprof("import", elf, "late.bin")
    assert report()["losses"]["dropped_samples"] == 0
    assert_split(report()["total"])


def test_stock_openocd_serves_the_rtt_buffer():
    elf = build_firmware("sampling/split.c", profile="sample", flags=["-DMILLISECONDS=1000000"],
                         options=["--transport", "rtt", "--rate", 1000])
    port = free_port()
    with Chip(elf, semihosting=1) as chip:
        chip.run(1000000)
        commands = ['rtt setup 0x20000000 0x8000 "SEGGER RTT"', "rtt start",
                    "rtt polling_interval 10", f"rtt server start {port} 0"]
        with OpenOcd(chip, commands=commands), socket.create_connection(
                ("127.0.0.1", port), timeout=120) as connection:
            data = b""
            while len(data) < 3000:
                chip.run(4000000)
                data += connection.recv(65536)
    Path("rtt.bin").write_bytes(data)
    fwprof("import", elf, "rtt.bin")
    assert report()["total"] > 300
    assert_split(report()["total"])
