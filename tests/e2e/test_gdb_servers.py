"""What particular GDB servers do: their cores, their side effects, and their way to leave."""

import pytest

from support.fwprof import column, fwprof, report, wait_until, warnings
from support.gdb_proxy import GdbProxy
from support.recording import busy, guest_runs, qemu, record
from support.sim import SPIN, Chip, OpenOcd, assert_workload_shares, workload

SMP = ["sim.cpu configure -rtos hwthread", "sim.cpu1 configure -rtos hwthread -coreid 1",
       "target smp sim.cpu sim.cpu1"]


def two_workloads():
    """Core 0 only spins, and core 1 has the known shares, in RAM of its own."""
    second = workload("ALL_IN_FLASH", flash=0x08040000, ram=0x20008000)
    chip = Chip(workload("ALL_IN_FLASH"), second, cores=2, second_boot=0x08040000)
    chip.run(20000)
    chip.write_word("command", SPIN)
    chip.run(20000)
    return chip, second


def test_openocd_reads_the_memory_of_the_core_that_is_picked():
    chip, second = two_workloads()
    with chip, OpenOcd(chip, setup=SMP) as openocd:
        words = ("--gdb", openocd.gdb_address, "--method", "pcsr")
        assert_workload_shares(record(second, *words, "--core", 1, "--samples", 1000))
        assert column(record(chip.elf, *words, "--core", 0, "--samples", 20)) == {"obey": 20}


def test_the_port_of_a_second_target_gives_that_cores_number():
    chip, second = two_workloads()
    setup = ["sim.cpu configure -gdb-port disabled"]
    with chip, OpenOcd(chip, setup=setup) as openocd:
        words = ("--gdb", openocd.gdb_address, "--samples", 20)
        record(second, *words, "--core", 1)
        record(second, *words)
        assert column(report("--by", "core")) == {"core 1": 20}
        assert "has no core 0" in fwprof("record", second, *words, "--core", 0, status=1).stderr


@pytest.mark.parametrize("driver, words", [("rp2040_flash", "slowest mode"), ("rp2xxx", "RP2350"),
                                           ("esp32c3", "resets an ESP32"), ("stm32f2x", None)])
def test_a_flash_probe_that_disturbs_the_chip_is_warned_of(driver, words):
    banks = f"proc {{flash list}} {{}} {{list {{name esp.flash driver {driver}}}}}"
    with Chip(workload()) as chip, OpenOcd(chip, commands=[banks]) as openocd:
        result = fwprof("record", chip.elf, "--gdb", openocd.gdb_address, "--samples", 1)
        assert "hint: through OpenOCD's GDB port" in result.stderr
        warning = warnings(report()).get("disturbed-by-server")
    assert words in warning if words else warning is None


class ProbeRs(GdbProxy):
    """Answers any monitor command with its help, and `D` without touching the core."""

    def request(self, payload):
        if payload.startswith(b"qRcmd"):
            self.send(b"O" + b"Supported Commands:\n\n    info - print session information\n"
                      .hex().encode())
            return b"OK"
        return b"OK" if payload == b"D" else b"" if payload.startswith(b"qqemu") else None


@pytest.mark.parametrize("leave", ["running", "halted"])
def test_probe_rs_is_always_told_that_we_leave(leave):
    with qemu(busy()) as address:
        with ProbeRs(address) as proxy:
            result = fwprof("record", busy(), "--gdb", proxy.address, "--samples", 5, "--leave",
                            leave)
        assert proxy.requests[-1] == b"D"
        assert "some GDB servers resume" not in result.stderr
        wait_until(lambda: guest_runs() == (leave == "running"), "the core to be left so")
