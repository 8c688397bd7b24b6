"""The quirks of chip families, each on the simulated chip that OpenOCD takes for that family."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from support.fwprof import fwprof, report, shares, wait_until
from support.recording import Recording
from support.sim import Chip, OpenOcd, assert_shares, assert_workload_shares, workload

SLEEPING_SHARES = {"[sleep]": 0.8, "sixty": 0.12, "thirty": 0.06, "ten": 0.02}
F1_AHBENR, F1_DMA_CHANNEL_3, DBGMCU_CR = 0x40021014, 0x40020030, 0xe0042004
SLEEP_REGISTERS = {"stm32f1": [DBGMCU_CR, F1_AHBENR], "stm32f4": [DBGMCU_CR, 0x40023830],
                   "stm32g0": [0x40015804, 0x40021038, 0x4002103c], "stm32h745": [0x5c001004]}


def link_to(chip, kind, stack):
    if kind == "dap":
        return ["--dap", chip.dap_address]
    return ["--openocd", stack.enter_context(OpenOcd(chip)).tcl_address]


@pytest.mark.parametrize("model", ["rp2040", "rp2350", "stm32f1", "stm32f4", "stm32g0", "stm32h745",
                                   "nrf52", "psoc6", "imxrt"])
def test_the_workload_reads_true_with_no_option(model):
    with Chip(workload(cpu="cortex-m0"), model=model) as chip:
        result = fwprof("record", chip.elf, "--dap", chip.dap_address, "--samples", 15000)
        cost = chip.stats()
    assert "sampling by pcsr" in result.stderr
    assert_workload_shares(report())
    assert cost["halts"] == 0 or model in SLEEP_REGISTERS
    assert cost["resets"] == cost["protocol_errors"] == cost["powered"] == 0


@pytest.mark.parametrize("model, delay", [*((model, 0) for model in SLEEP_REGISTERS),
                                          ("stm32g0", 300)])
def test_an_stm32_stays_readable_in_sleep_and_is_put_back(model, delay):
    """Only first looks may be lost, at each register and for a boot ROM. A halt lasts a packet."""
    with Chip(workload("SLEEP", cpu="cortex-m0"), model=model, halt_delay=delay) as chip:
        before = [chip.word(address) for address in SLEEP_REGISTERS[model]]
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--samples", 15000)
        assert [chip.word(address) for address in SLEEP_REGISTERS[model]] == before
        cost = chip.stats()
    assert cost["lost_accesses"] <= len(before) + 1
    assert cost["halts"] <= 4 * len(before) and not cost["halted"]
    assert delay or cost["stopped_packets"] == 0
    assert_shares(report(), SLEEPING_SHARES, burst=15)


def test_the_simulated_stm32_does_lose_reads_in_sleep():
    with Chip(workload("SLEEP"), model="stm32f1") as chip, OpenOcd(chip) as openocd:
        assert "0x0" in {openocd.tcl("read_memory 0x08000004 32 1") for _ in range(50)}


@pytest.mark.parametrize("kind", ["openocd", "gdb"])
def test_a_part_that_needs_the_dma_clock_is_not_taken_for_other_firmware(kind):
    """OpenOCD sets only DBGMCU_CR. Its GDB port has no safe way to start the clock."""
    with Chip(workload("SLEEP"), model="stm32f1") as chip, \
            OpenOcd(chip, setup=["gdb_memory_map disable"]) as openocd:
        link = (f"--{kind}", openocd.tcl_address if kind == "openocd" else openocd.gdb_address)
        before = chip.word(F1_AHBENR)
        for _ in range(3):
            fwprof("record", chip.elf, *link, "--samples", 100)
        assert chip.stats()["lost_accesses"] and chip.word(F1_AHBENR) == before
        assert "the code differs" in fwprof("record", workload("SLEEP", "VARIANT=1"), *link,
                                            status=1).stderr
        wait_until(lambda: not chip.stats()["halted"], "the core to run")


def test_zeros_on_a_chip_that_sleeps_and_reads_right_are_a_difference():
    with Chip(workload("SLEEP")) as chip:
        chip.write_word(chip.address("obey") & ~3, 0)
        assert "the target has 0x0000" in fwprof("record", chip.elf, "--dap", chip.dap_address,
                                                 status=1).stderr


def test_an_stm32_whose_firmware_keeps_the_clocks_on_is_not_halted():
    with Chip(workload("SLEEP"), model="stm32f1") as chip:
        chip.write_word(DBGMCU_CR, 7)
        chip.write_word(F1_AHBENR, 0x15)
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--samples", 100)
        assert (chip.stats()["halts"], chip.word(DBGMCU_CR), chip.word(F1_AHBENR)) == (0, 7, 0x15)


def test_nor_is_one_whose_code_only_looks_like_wfi():
    with Chip(workload("WFI_LOOKALIKE", name="interrupts"), model="stm32f1") as chip:
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--samples", 100)
        assert chip.stats()["halts"] == 0


def test_the_dma_clock_is_renewed_after_a_reset_and_left_to_firmware_that_has_come_to_use_it():
    with Chip(workload("SLEEP"), model="stm32f1") as chip, \
            Recording(chip.elf, "--dap", chip.dap_address, "--rate", 2000,
                      stderr=subprocess.PIPE) as process:
        chip.command("reset")
        wait_until(lambda: chip.word(F1_AHBENR) == 0x15, "the clock to be on again")
        chip.write_word(F1_DMA_CHANNEL_3, 0x91)
        process.terminate()
        process.wait(60)
        assert (chip.word(DBGMCU_CR), chip.word(F1_AHBENR)) == (0, 0x15)


@pytest.mark.parametrize("model, kind", [("psoc6", "dap"), ("psoc6", "openocd"),
                                         ("stm32h745", "dap")])
def test_the_core_that_runs_the_elf_is_taken(model, kind):
    """The second core has its vector table in RAM, as a PSoC 6's start-up code leaves it."""
    images = [workload(cpu="cortex-m0", flash=0x08000000 + at, ram=0x20000000 + at)
              for at in (0, 0x100000)]
    with Chip(*images, model=model, second_boot=0x08100000) as chip, ExitStack() as stack:
        chip.command("core", 1)
        chip.write_word(0x20200004, chip.word(0x08100004))
        chip.write_word(0xe000ed08, 0x20200000)
        link = link_to(chip, kind, stack)
        for core, image in enumerate(images):
            result = fwprof("record", image, *link, "--samples", 5000)
            assert f"taking core {core} of the 2" in result.stderr
            assert "[unknown]" not in shares(report())
            assert_workload_shares(report(), burst=15)


@pytest.mark.parametrize("model, name, register, level_1", [
    ("stm32f1", "STM32F1", 0x4002201c, 0x03fffffe), ("stm32f4", "F4", 0x40023c14, 0x0fffbbed),
    ("stm32g0", "STM32G0", 0x40022020, 0xfffffebb), ("stm32h745", "STM32H7", 0x5200201c, 0xbbf0)])
def test_doctor_names_an_stm32_and_its_read_out_protection(model, name, register, level_1):
    def checks():
        said = fwprof("doctor", chip.elf, "--dap", chip.dap_address, "--json").stdout
        return {check["code"]: check for check in json.loads(said)["checks"]}

    with Chip(workload("SLEEP", cpu="cortex-m0"), model=model) as chip:
        before = checks()
        assert name in before["chip"]["text"] and before["protection"]["ok"]
        chip.write_word(register, level_1)
        assert not checks()["protection"]["ok"]
