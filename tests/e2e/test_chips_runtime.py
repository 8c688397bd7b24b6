"""The runtime on chips that differ from the emulated boards: in caches, clocks and registers."""

import subprocess

import pytest

from support.chips import GCC, RUNTIME
from support.emulation import run, stacks
from support.fwprof import build_firmware, column, fwprof, report, shares, wait_until, warnings
from support.sim import Chip, assert_shares

RP2350_MARKER = 0xffffded3
RV32E = ["-march=rv32emac", "-mabi=ilp32e"]


def over_rtt(source, *flags, timer="systick"):
    return build_firmware(f"quirks/{source}.c", profile="sample", flags=flags,
                          options=["--transport", "rtt", "--rate", 5000, "--timer", timer])


def recorded(elf, samples, **settings):
    with Chip(elf, semihosting=1, pace=25_000_000, **settings) as chip:
        fwprof("record", elf, "--dap", chip.dap_address, "--method", "stream", "--samples", samples)
    return report()


@pytest.mark.parametrize("address, flags", [(0x60000000, []),
                                            (0x10000000, [f"-DMARKER={RP2350_MARKER}"])],
                         ids=["i.MX RT", "RP2350"])
def test_a_cache_miss_is_not_taken_for_masking(address, flags):
    """Misses of 4 microseconds make the external code three times as slow."""
    elf = over_rtt("external", f"-Wl,--section-start=.external={address:#x}", *flags)
    result = recorded(elf, 1000, miss_cycles=100)
    assert_shares(result, {"major": 1 / 7, "hungry": 3 / 7, "[masked]": 3 / 7}, slack=0.03)
    assert result["masked"][0]["function"] == "masked"


def test_cache_misses_in_memory_that_is_not_known_for_them_are_named_as_a_cause():
    elf = over_rtt("external", "-Wl,--section-start=.external=0x10000000", "-DMASKS=0")
    assert "cache misses: set .late_ticks" in warnings(
        recorded(elf, 300, miss_cycles=100))["late-samples"]


@pytest.mark.parametrize("model, handler", [("nrf52", "SWI0_EGU0_IRQHandler"),
                                            ("imxrt", "CCM_1_IRQHandler")])
def test_a_systick_that_stops_in_sleep_is_warned_of(model, handler):
    result = recorded(over_rtt("sleeper", f"-DHANDLER={handler}"), 200, model=model)
    assert shares(result).get("[sleep]", 0) < 0.05
    assert "SysTick stops while the core sleeps" in warnings(result)["missing-sleep"]


@pytest.mark.parametrize("model, timer", [("nrf52", "timer"), (None, "systick")])
def test_a_timer_that_runs_in_sleep_is_not(model, timer):
    result = recorded(over_rtt("sleeper", "-DHANDLER=SWI0_EGU0_IRQHandler", timer=timer), 400,
                      model=model)
    assert_shares(result, {"[sleep]": 0.8}, slack=0.02)
    assert "missing-sleep" not in warnings(result)


def test_the_timer_stays_below_a_softdevice():
    source = '#include "fwprof_nrf.h"\n_Static_assert(FWPROF_TIMER_PRIORITY == 0x40, "");'
    subprocess.run([GCC, "-mcpu=cortex-m4", "-DSOFTDEVICE_PRESENT", f"-I{RUNTIME}/timers", "-xc",
                    "-c", "-"], check=True, text=True, input=source)
    elf = over_rtt("sleeper", "-DHANDLER=unused", "-DFWPROF_TIMER_PRIORITY=0x40")
    with Chip(elf, semihosting=1) as chip:
        wait_until(lambda: chip.word(0xe000e010) & 1, "SysTick to start")
        assert chip.word(0xe000ed20) >> 24 == 0x40


@pytest.mark.parametrize("profile", ["sample", "stacks"])
def test_a_secure_frame_with_the_additional_state(profile):
    run(build_firmware("quirks/chained.c", board="mps2-an505", profile=profile,
                       options=["--timer", "systick"]), board="mps2-an505")
    assert_shares(report(), {"major": 0.7, "minor": 0.3})
    assert "[unknown]" not in shares(report())
    if profile == "stacks":
        assert {stack[-3:] for stack in stacks("profile.fwprof") if stack[-1] == "major"} == \
            {("main", "sized", "major")}


@pytest.mark.parametrize("profile", ["sample", "stacks", "counted", "timed", "trace"])
def test_rv32e(profile):
    run(build_firmware("quirks/portable.c", board="virt-rv32", profile=profile, flags=RV32E),
        board="virt-rv32")
    if profile == "counted":
        assert column(report(), "calls")["major"] == 400
    else:
        assert_shares(report(), {"major": 0.7, "minor": 0.3}, slack=0.02)


def test_an_inhibited_cycle_counter_is_started():
    flags = ["-DINHIBIT", "-Wl,--wrap=board_before_main"]
    run(build_firmware("quirks/portable.c", board="virt-rv32", profile="timed", flags=flags),
        board="virt-rv32")
    assert shares(report())["major"] == pytest.approx(0.7, abs=0.01)
