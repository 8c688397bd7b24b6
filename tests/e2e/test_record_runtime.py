"""The runtime's stream through a debugger: from its RTT buffer, and by semihosting."""

import signal
from contextlib import ExitStack

import pytest

from support.fwprof import build_firmware, fwprof, report, shares, wait_until, warnings
from support.recording import Recording, busy, qemu, record
from support.sim import Chip, OpenOcd

RATE = 20000


def streaming(transport, *flags):
    return build_firmware("debugger/busy.c", profile="sample", flags=flags,
                          options=["--transport", transport, "--rate", RATE])


def assert_mostly_shared(result):
    assert result["method"] == "stream"
    assert result["rate"] == pytest.approx(RATE, rel=0.01)
    assert shares(result)["shared"] > 0.9


@pytest.mark.parametrize("link", ["--openocd", "--gdb", "--dap"])
def test_rtt_over_every_link_that_reads_a_running_core(link):
    with Chip(streaming("rtt"), semihosting=1) as chip, ExitStack() as stack:
        address = chip.dap_address
        if link != "--dap":
            openocd = stack.enter_context(OpenOcd(chip))
            address = openocd.gdb_address if link == "--gdb" else openocd.tcl_address
        chip.run(8000000)  # The buffer overflows long before anyone listens.
        chip.command("clear")
        assert "sampling by stream" in fwprof("record", chip.elf, link, address, "--samples",
                                              500).stderr
        assert chip.stats()["halts"] == (link == "--gdb")
        assert not chip.stats()["halted"]
    result = report()
    assert_mostly_shared(result)
    assert result["total"] == 500
    assert result["losses"]["dropped_samples"] < 1000


def test_rtt_is_found_once_the_firmware_starts_and_again_after_a_reset():
    with Chip(streaming("rtt"), semihosting=1, start_halted=1) as chip, \
            Recording(chip.elf, "--dap", chip.dap_address, "--method", "stream") as recording:
        chip.command("reset")
        assert any("the target was reset" in line for line in recording.stdout)
        before = report()["total"]
        wait_until(lambda: report()["total"] > before + 800, "samples after the reset")
        recording.finish(signal=signal.SIGINT)
    assert_mostly_shared(report())
    assert "target-reset" in warnings(report())


def test_garbage_in_the_control_block_is_never_followed():
    with Chip(streaming("rtt"), semihosting=1) as chip:
        chip.run(1000000)
        block = chip.word("fwprof_rtt_control")
        chip.write_word(block + 16, 0xFFFFFFFF)
        chip.write_word(block + 24, 0xF0000000)
        result = fwprof("record", chip.elf, "--dap", chip.dap_address, "--duration", 0.2, status=1)
    assert "has not started its RTT channel" in result.stderr


def test_a_stream_needs_the_transport_and_a_link_that_can_read_it():
    for elf, message in [(busy(), "not built with the runtime's RTT transport"),
                         (streaming("rtt"), "cannot read memory while the core runs")]:
        with qemu(elf) as address:
            result = fwprof("record", elf, "--gdb", address, "--method", "stream", status=1)
            assert message in result.stderr
            assert record(elf, "--gdb", address, "--samples", 2)["method"] == "halt"


def test_the_semihosting_stream_with_openocd_as_the_server():
    elf = streaming("semihosting", "-DCHATTY=60")
    with Chip(elf, start_halted=1, pace=10000000) as chip, \
            OpenOcd(chip, commands=["arm semihosting enable", "resume"]) as openocd:
        wait_until(lambda: openocd.poll() is not None
                   or "application exited" in openocd.log(), "the firmware to exit")
        assert "line 3" in openocd.log()
    fwprof("import", elf, "fwprof.stream")
    result = report()
    assert_mostly_shared(result)
    assert result["total"] > 500
    assert result["losses"] == {"dropped_samples": 0, "dropped_calls": 0, "gaps": 0}
