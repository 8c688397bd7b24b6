"""`fwprof run` on firmware that sleeps and never exits: --until, and the guest's time."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.emulation import exact, fwprof_in_background, periodic, qemu_that_hides, run
from support.fwprof import (build_firmware, by_address, column, report, shares, wait_until,
                            warnings)

# Of periodic.c: its loops take this much of every 10 ms.
BUSY_SHARE = 2 * (10_000 + 20_000 + 10 * 10) * 32e-9 / 0.01
SAMPLED = {"profile": "sample", "options": ["--rate", 5000]}


def run_on_a_busy_host(elf, *options, qemu_options=()):
    """Takes QEMU off the processor for most of the time, as a loaded machine does."""
    Path("qemu.pid").unlink(missing_ok=True)
    with fwprof_in_background("run", elf, "--machine", "mps2-an385", "-o", "busy.fwprof", *options,
                              "--", "-pidfile", "qemu.pid", *qemu_options) as child:
        pid = Path("qemu.pid")
        qemu = int(wait_until(lambda: pid.exists() and pid.read_text(), "QEMU to start"))
        try:
            while child.poll() is None:
                os.kill(qemu, signal.SIGSTOP)
                time.sleep(0.02)
                os.kill(qemu, signal.SIGCONT)
                time.sleep(0.005)
        except ProcessLookupError:
            pass
        assert child.wait() == 0
    return report("busy.fwprof")


@pytest.mark.parametrize("until, jobs, seconds", [("job", 0, 0.01), ("job:21", 20, 0.21)])
def test_until_ends_at_that_entry(until, jobs, seconds):
    result = exact(periodic(), "--until", until)
    calls = column(result, "calls")
    assert (calls.get("job", 0), calls.get("untouched", 0)) == (jobs, jobs)
    assert calls["SysTick_Handler"] == round(seconds * 1000)
    assert result["seconds"] == pytest.approx(seconds, abs=0.0005)
    assert (result["ending"], warnings(result)) == ("until", {})
    assert exact(periodic(), "--flat", "--until", until)["total"] == result["total"]


def test_a_loop_at_the_start_of_a_function_is_no_entry():
    assert column(exact(periodic(), "--until", "spin:100"), "calls")["spin"] == 99


@pytest.mark.parametrize("board", ["microbit", "virt-rv32", "malta"])
def test_until_counts_recursion(board):
    elf = build_firmware("exact/flow.c", board=board)
    assert column(exact(elf, "--until", "flow.c:recurse:40", board=board), "calls")["recurse"] == 39


def test_until_cuts_the_samples_at_that_entry():
    run(periodic(**SAMPLED), "--until", "job:61")
    assert report()["seconds"] == pytest.approx(0.61, abs=3 / 5000)
    assert report()["ending"] == "until"


@pytest.mark.parametrize("until, status, words", [
    ("absent", 1, "has no function named 'absent'"),
    ("work:0", 2, "no count"),
    ("work:-1", 2, "no count"),
    ("main:2", 1, "exited when main was entered 1 of the 2 times")])
def test_an_until_that_cannot_be_reached(until, status, words):
    elf = build_firmware("exact/flow.c")
    assert words in run(elf, "--exact", "--until", until, status=status).stderr


def test_a_duration_that_comes_first_is_said():
    result = run(periodic(), "--exact", "--until", "job:50", "--duration", 0.105)
    assert "job was entered 10 of the 50 times" in result.stderr
    assert report()["ending"] == "duration"


def test_exact_runs_repeat_in_true_time_however_busy_the_host():
    result = exact(periodic(), "--duration", 1.005)
    calls = column(result, "calls")
    assert (calls["job"], calls["SysTick_Handler"], result["seconds"]) == (100, 1004, 1.005)
    assert result["idle"] == pytest.approx(1 - BUSY_SHARE, abs=0.002)
    run_on_a_busy_host(periodic(), "--exact", "--duration", 1.005)
    assert by_address("busy.fwprof") == by_address("exact.fwprof")


def test_a_busy_host_does_not_skew_samples():
    run(periodic(**SAMPLED), "--duration", 0.5)
    assert shares(report())["[sleep]"] == pytest.approx(report()["idle"])
    assert report()["idle"] == pytest.approx(1 - BUSY_SHARE, abs=0.025)
    assert warnings(run_on_a_busy_host(periodic(**SAMPLED), "--duration", 0.5)) == {}
    assert report("--by", "address", "busy.fwprof")["rows"] == report("--by", "address")["rows"]


def test_a_clock_that_follows_a_busy_host_is_announced():
    result = run_on_a_busy_host(periodic(**SAMPLED), "--duration", 0.3,
                                qemu_options=["-icount", "shift=5,sleep=on"])
    assert "woke the firmware late" in warnings(result)["busy-host"]


def test_a_qemu_that_hides_its_clock_is_announced():
    qemu = ["--qemu", qemu_that_hides("qemu_clock_deadline_ns_all")]
    result = exact(periodic(), *qemu, "--until", "job:5")
    assert column(result, "calls")["job"] == 4
    assert "sleep-not-timed" in warnings(result) and result["idle"] is None
    run(periodic(**SAMPLED), *qemu, "--duration", 0.2)
    assert "follows the host's" in warnings(report())["busy-host"]
