"""What OpenOCD does differently after 0.12, and the times of the samples in its batches."""

import pytest

from support.fwprof import column, fwprof, report, wait_until, warnings
from support.newer_openocd import (LARGE_BATCHES, SPARSE_HISTOGRAMS, closing_on_exit,
                                   newer_gdb_port)
from support.recording import UNCAPPED, record
from support.sim import SPIN, Chip, OpenOcd, assert_workload_shares, workload


@pytest.mark.parametrize("options", [["--samples", 20000],
                                     ["--stacks", *UNCAPPED, "--samples", 60]])
def test_a_port_that_closes_on_exit_works_and_its_log_stays_quiet(options):
    with Chip(workload()) as chip, OpenOcd(chip) as openocd, closing_on_exit(openocd) as address:
        assert_workload_shares(record(chip.elf, "--openocd", address, *options))
        wait_until(lambda: openocd.tcl("debug_level").split()[-1] == "2", "the log to be unmuted")
        assert "fwprof" not in openocd.log() and len(openocd.log().splitlines()) < 40
        assert not chip.stats()["halted"]


def test_a_command_may_fail_with_a_negative_code():
    failing = "rename resume {}; proc resume {} {return -code -4 {no way}}"
    with Chip(workload()) as chip, OpenOcd(chip, commands=["halt", failing]) as openocd:
        result = fwprof("record", chip.elf, "--openocd", openocd.tcl_address, status=1)
    assert "failed: no way" in result.stderr


def test_a_gdb_port_that_sends_no_greeting_is_told_from_the_tcl_port():
    with Chip(workload()) as chip, OpenOcd(chip) as openocd, newer_gdb_port(openocd, []) as address:
        assert "is a GDB port" in fwprof("record", chip.elf, "--openocd", address, status=1).stderr
        wait_until(lambda: chip.stats()["halts"] and not chip.stats()["halted"], "the core to run")


def test_an_interrupt_that_crossed_a_semihosting_call_does_not_end_the_capture():
    crossings = []
    with Chip(workload("SEMIHOSTING")) as chip, OpenOcd(chip) as openocd, \
            newer_gdb_port(openocd, crossings) as address:
        result = record(chip.elf, "--gdb", address, "--method", "halt", "--rate", 3, "--samples", 3)
    assert crossings and result["total"] == 3 and "target-stopped" not in warnings(result)


def test_no_batch_is_long_enough_to_fill_a_bin():
    with Chip(workload("ALL_IN_FLASH")) as chip, OpenOcd(chip, commands=[LARGE_BATCHES]) as openocd:
        chip.write_word("command", SPIN)
        chip.run(20000)
        result = record(chip.elf, "--openocd", openocd.tcl_address, "--samples", 70000)
    assert column(result) == {"obey": 70000}


def test_sparse_histograms_need_no_windows():
    """The second image would be a window that has no samples, and so no file."""
    elf = workload("ALL_IN_FLASH")
    cold = ["--extra-elf", f"{workload('VARIANT=1', 'ALL_IN_FLASH')}@0x80000", "--force"]
    with Chip(elf) as chip, OpenOcd(chip, commands=[SPARSE_HISTOGRAMS]) as openocd:
        result = record(elf, "--openocd", openocd.tcl_address, "--samples", 20480, *cold)
        assert openocd.tcl("set ranges").split() == ["2"] + ["0"] * 20
    assert_workload_shares(result)
    assert "invalid-reads" not in warnings(result)


def test_reads_that_a_sparse_histogram_lacks_gave_no_address():
    with Chip(workload()) as chip, OpenOcd(chip, commands=[SPARSE_HISTOGRAMS]) as openocd:
        result = record(chip.elf, "--openocd", openocd.tcl_address, "--samples", 14000)
    assert "thirty" not in column(result)
    assert 0.2 < result["invalid_reads"] / 20000 < 0.4


def test_a_slow_batch_is_spread_over_its_time():
    slow = "rename profile stock_profile; proc profile args {stock_profile {*}$args; after 200}"
    with Chip(workload("ALL_IN_FLASH")) as chip, OpenOcd(chip, commands=[slow]) as openocd:
        record(chip.elf, "--openocd", openocd.tcl_address, "--samples", 5120)
    seconds = report()["seconds"]
    parts = [report("--from", start, "--to", start + 0.05) for start in (seconds - 0.17,
                                                                         seconds - 0.12)]
    for part in parts:
        assert 0 < part["total"] < 400
        assert_workload_shares(part)
