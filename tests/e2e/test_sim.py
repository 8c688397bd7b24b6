"""The simulated chip is only an oracle if it behaves, and if stock OpenOCD accepts it."""

import re

import pytest

from support.fwprof import build_firmware, wait_until
from support.sim import BREAKPOINT, Chip, OpenOcd, workload

WORD = 0xffffffff


def exercise_checksum():
    total, table = 1, [0] * 16
    for i in range(20000):
        if total & 4:
            table[i % 16] = total
            total = (total + i) & WORD
        else:
            total ^= total >> 3
        total += table[i % 16]
        total = ((total + 7 if total > WORD else total) * 33 + 1) & WORD
    return total


def test_nested_interrupts_leave_the_interrupted_code_unharmed():
    with Chip(workload(name="exercise"), pace=0) as chip:
        chip.run(1_000_000)
        assert chip.word("checksum") == exercise_checksum()
        assert chip.word("ticks") == pytest.approx(1_000_000 / 211, abs=2)
        assert chip.word("timer_ticks") == pytest.approx(1_000_000 / 137, abs=2)


@pytest.mark.parametrize("defines", [["SLEEP"], ["SLEEP", "SLEEP_MASKED"]])
def test_the_sleeping_workload_sleeps_four_fifths_of_the_time(defines):
    with Chip(workload(*defines), pace=0) as chip:
        chip.run(2_500_000)
        assert chip.stats()["sleep_cycles"] / 2_500_000 == pytest.approx(0.8, abs=0.003)


@pytest.mark.parametrize("driver", ["bitbang", "bulk", "hid"])
def test_openocd_debugs_it(driver):
    with Chip(workload()) as chip, OpenOcd(chip, driver) as openocd:
        assert "Cortex-M3 r2p1 processor detected" in openocd.log()
        ten = chip.address("ten")
        openocd.tcl(f"halt; bp {ten} 2 hw; resume; wait_halt")
        assert openocd.tcl("get_reg pc") == f"pc {ten:#010x}"
        openocd.tcl(f"rbp {ten}; step")
        assert chip.stats()["pc"] == ten + 2

        chip.set(wait_every=20)
        openocd.tcl("write_memory 0x20002001 8 {1 2 3 4 5 6 7}")
        assert chip.read(0x20002000, 9) == bytes([0, 1, 2, 3, 4, 5, 6, 7, 0])
        words = openocd.tcl("read_memory 0x08000000 32 300").split()
        assert b"".join(int(word, 16).to_bytes(4, "little") for word in words) == \
            chip.read(0x08000000, 1200)
        assert chip.stats()["waits_sent"] > 0
        chip.set(wait_every=0)
        assert "failed" in openocd.tcl("read_memory 0x70000000 32 1")

        openocd.tcl("reset halt")
        assert chip.stats()["pc"] == chip.address("reset_handler")
        openocd.tcl("resume")
        wait_until(lambda: chip.word("rounds") > 1 and chip.stats()["pc"], "the workload")
        chip.run(10_000)
        chip.write_word("command", BREAKPOINT)
        openocd.tcl("wait_halt")
        assert "halted due to breakpoint" in openocd.log()
        assert chip.stats()["protocol_errors"] == 0


def test_openocd_wakes_a_dormant_port():
    with Chip(workload(), dormant=1) as chip, OpenOcd(chip) as openocd:
        assert "Cortex-M3 r2p1 processor detected" in openocd.log()


@pytest.mark.parametrize("model, cores", [
    ("rp2040", ["M0+", "M0+"]), ("rp2350", ["M33", "M33"]), ("stm32f1", ["M3"]),
    ("stm32f4", ["M4"]), ("stm32g0", ["M0+"]), ("stm32h745", ["M7", "M4"]), ("nrf52", ["M4"]),
    ("psoc6", ["M0+", "M4"]), ("imxrt", ["M7"]), (None, ["M3", "M3"])])
def test_openocd_accepts_each_family_and_tells_its_cores_apart(model, cores):
    images = [workload(cpu="cortex-m0", flash=0x08000000 + at, ram=0x20000000 + at)
              for at in (0, 0x100000)]
    with Chip(*images, model=model, cores=len(cores), second_boot=0x08100000) as chip, \
            OpenOcd(chip) as openocd:
        assert re.findall(r"Cortex-(\S+) r\dp\d processor detected", openocd.log()) == cores
        names = openocd.tcl("lmap name [target names] "
                            "{if {[$name cget -type] ne {cortex_m}} continue; set name}").split()
        for index, name in enumerate(names):
            pc = int(openocd.tcl(f"targets {name}; halt; lindex [get_reg pc] 1"), 16)
            chip.command("core", index)
            assert (chip.stats()["halted"], chip.stats()["pc"]) == (True, pc)
            assert pc >> 20 & 1 == index
        assert chip.stats()["protocol_errors"] == chip.stats()["rescues"] == 0


def test_openocd_knows_a_protected_nrf52():
    with Chip(workload(), model="nrf52", locked=1) as chip, OpenOcd(chip) as openocd:
        assert "nRF52 device has AP lock engaged" in openocd.log()


def test_it_runs_firmware_for_the_mps2_board():
    elf = build_firmware("sim/greeting.c")
    with Chip(elf, semihosting=1) as chip:
        wait_until(lambda: chip.stats()["exited"], "the firmware to exit")
        assert chip.log() == "the answer is 42.0\n"
    with Chip(elf, start_halted=1) as chip, \
            OpenOcd(chip, commands=["arm semihosting enable", "resume"]) as openocd:
        wait_until(lambda: "the answer is 42.0" in openocd.log(), "OpenOCD to print")
