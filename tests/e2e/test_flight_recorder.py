"""The flight recorder: after a trigger, a fault or a reset, by the console and by fetch."""

import subprocess
from pathlib import Path

import pytest

from support.boards import gdb_stub, qemu_command
from support.events import is_part_of, script, situation, timed
from support.fwprof import FIXTURES, build_firmware, fwprof, report, shares, wait_until, warnings


def console_of(name):
    elf = situation(name)
    command = [word for word in qemu_command("mps2-an385", elf) if word != "-no-reboot"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, timeout=300)
    assert result.returncode == 0, result.stdout
    return elf, result.stdout.decode()


def imported(elf, text, *options):
    Path("console.txt").write_text(text)
    fwprof("import", elf, "console.txt", *options)
    return timed()


def kept(capture):
    """Where it begins between a mutex's holder and the wait, that is one more gap."""
    *before, events = capture.stretches()
    assert sum(map(len, before)) < 10
    return events


def assert_ends_with_round(capture, last, least_rounds=50):
    """It may begin by saying which task runs."""
    events = kept(capture)
    assert len(events) > 9 * least_rounds and events[2:] == script(last + 1)[2 - len(events):]


def test_a_trigger_keeps_what_led_up_to_it_and_a_little_more():
    elf, text = console_of("triggered")
    capture = imported(elf, text, "--dump", 1)
    events = kept(capture)
    at = events.index(("trigger",))
    assert events[2:at] == script(3000)[2 - at:]
    assert events[at + 1:] == script(4000, 3000)[:len(events) - at - 1]
    assert 0 < len(events) - at < at / 3 and at > 500
    assert capture.samples[0][0] < capture.times("trigger")[0] < capture.samples[-1][0]
    assert shares(report(), "total")["main"] > 0.9 and not warnings(report()).get("short-stacks")

    (events,) = imported(elf, text, "--dump", 2).stretches()
    assert events[1:] == script(4020, 4000)


def test_a_fault_s_handler_dumps_up_to_the_last_event():
    assert_ends_with_round(imported(*console_of("faulting")), 999)


def test_a_hang_lasts_as_long_as_the_samples_go_on():
    capture = imported(*console_of("hanging"))
    hung = capture.samples[-1][0] - capture.times("begin", "pass")[-1]
    assert hung > 0.015
    verdict = fwprof("latency", "--budget", "pass=10ms", status=3).stderr
    assert f"at least {hung * 1e3:.1f} ms" in verdict and "never ended" in verdict


def test_a_warm_reset_freezes_it():
    assert_ends_with_round(imported(*console_of("resetting")), 999)
    assert "--clear" in warnings(report())["before-reset"]


def test_lines_that_a_dump_has_lost_become_gaps():
    elf, text = console_of("faulting")
    whole = imported(elf, text)
    lines = text.splitlines(keepends=True)
    gaps = 0
    for lost in range(4, len(lines), 23):
        capture = imported(elf, "".join(lines[:lost] + lines[lost + 1:]))
        assert all(is_part_of(stretch[2:] or [("end", "pass")], whole.sequence())
                   for stretch in capture.stretches())
        assert "partial-tables" in warnings(report())
        gaps += len(capture.stretches()) > 1
    assert gaps > 0


@pytest.mark.parametrize("board", ["microbit", "virt-rv64", "ppce500"])
def test_fetch_reads_it_and_clears_it(board):
    elf = build_firmware("events/script.c", board=board, profile="trace", options=["--keep"],
                         flags=["-DROUNDS=3000"])

    def has_ended():
        fetched = fwprof("fetch", elf, "--gdb", address, status=None).returncode == 0
        return fetched and timed().sequence()[-10:] == script(3000)[-10:]

    with gdb_stub(board, elf) as address:
        wait_until(has_ended, "the end of main")
        assert_ends_with_round(timed(), 2999, least_rounds=15)
        assert report()["total"] > 3
        fwprof("fetch", elf, "--gdb", address, "--clear")
        assert "since the last clear" in fwprof("fetch", elf, "--gdb", address, status=1).stderr


def test_the_fixture_of_version_3_reads():
    capture = imported(FIXTURES / "tables-v3.elf", (FIXTURES / "tables-v3.log").read_text())
    assert_ends_with_round(capture, 999, least_rounds=5)
    assert (capture.events[-1][0], capture.samples[-1]) == (0.00363516, (0.00310376, 1, "control"))
