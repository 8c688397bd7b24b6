"""The ready-made timers, on models of their chips."""

import subprocess
from functools import partial
from pathlib import Path

import pytest

from support.chips import (F0_MEMORY, GCC, RUNTIME, WARNINGS, build, imported, on_qemu, on_renode,
                           on_rp2040js, stm32_timer)
from support.emulation import exact
from support.fwprof import FIRMWARE, column, fwprof, report, warnings
from support.statistics import share_margin

OK, TIMER_IN_USE, TIMER_STOPPED = 0, 5, 11
# As in chip.c.
SLEEPS, ROUNDS, RATE_HZ, TURNS = 300, 100, 2000, 15000


def chip(name, model, turn_ns, cpu, flash, family, line, handler, irq, slow=True):
    return pytest.param(model, turn_ns, cpu, flash, family, line, handler, irq, id=name,
                        marks=[pytest.mark.slow] * slow)


F4 = partial(on_renode, "stm32f4"), 62.5, "cortex-m4", 0x08000000, "stm32"
MICROBIT = partial(on_qemu, "microbit"), 64, "cortex-m0", 0, "nrf"
CHIPS = [
    chip("cmsdk", partial(on_qemu, "mps2-an385"), 64, "cortex-m3", 0, "cmsdk",
         "FWPROF_CMSDK_TIMER(timer, handler, 0x40001000, 9, 25000000)", "handler", 9, slow=False),
    chip("nrf51-32", *MICROBIT, "FWPROF_NRF51_TIMER(timer, 0)", "TIMER0_IRQHandler", 8, slow=False),
    chip("nrf51-16", *MICROBIT, "FWPROF_NRF51_TIMER(timer, 2)", "TIMER2_IRQHandler", 10,
         slow=False),
    chip("nrf52840", partial(on_renode, "nrf52840"), 62.5, "cortex-m4", 0, "nrf",
         "FWPROF_NRF52_TIMER(timer, 4)", "TIMER4_IRQHandler", 27),
    chip("stm32f4-16", *F4, stm32_timer(0x40001400, 55, 16, 0x40023840, 5), "handler", 55),
    chip("stm32f4-32", *F4, stm32_timer(0x40000c00, 50, 32, 0x40023840, 3), "handler", 50),
    chip("stm32f0-16", partial(on_renode, "stm32f0", additions=F0_MEMORY), 62.5, "cortex-m0",
         0x08000000, "stm32", stm32_timer(0x40001400, 18, 16, 0x4002101c, 5), "handler", 18),
    chip("rp2040", on_rp2040js, 24, "cortex-m0plus", 0x10000000, "rp2",
         "FWPROF_RP2040_TIMER(timer, 1)", "isr_irq1", 1),
]


@pytest.mark.parametrize("model, turn_ns, cpu, flash, family, line, handler, irq", CHIPS)
def test_work_masking_and_sleep_get_their_true_times(model, turn_ns, cpu, flash, family, line,
                                                     handler, irq):
    elf = build(cpu, flash, FIRMWARE / "timers" / "chip.c", f'-DHEADER="fwprof_{family}.h"',
                f"-DTIMER={line}", f"-DHANDLER={handler}", f"-DIRQ={irq}")
    assert imported(elf, model(elf)) == [TIMER_IN_USE, OK, OK, TIMER_STOPPED]
    result = report()
    samples = column(result)
    assert list(warnings(result)) == ["late-samples"]
    assert samples.pop("[sleep]") == pytest.approx(SLEEPS, abs=3)

    # A sum of periods strays by 0.29 of one times the root of their number:
    # 7% is four deviations of the shortest run.
    total = sum(samples.values())
    assert total == pytest.approx(ROUNDS * 4 * TURNS * turn_ns * 1e-9 * RATE_HZ, rel=0.07)
    for name, share in {"major": 0.5, "minor": 0.25, "[masked]": 0.25}.items():
        assert samples[name] / total == pytest.approx(share, abs=share_margin(share, total)), name
    assert "hidden" not in samples


def test_a_timer_of_1_mhz_gives_a_bound_for_the_overhead():
    def instructions(rate):
        elf = build("cortex-m0", 0, FIRMWARE / "timers" / "metered.c", '-DHEADER="fwprof_nrf.h"',
                    "-DTIMER=FWPROF_NRF51_TIMER(timer, 2)", "-DHANDLER=TIMER2_IRQHandler",
                    "-DIRQ=10", f"-DRATE_HZ={rate}", "-DROUNDS=150")
        return exact(elf, "--flat", "--until", "finished", board="microbit")["total"]

    truth = 1 - instructions(0) / instructions(RATE_HZ)
    imported("app.elf", on_qemu("microbit", "app.elf"))
    for result in [report(), report("profile.fwprof", "profile.fwprof")]:
        assert result["overhead"] is None and truth < result["overhead_at_most"] < 4 * truth
    assert "the profiler took under 1." in " ".join(fwprof("report").stdout.split())

    Path("pcs.txt").write_text("0x100\n" * 10)
    fwprof("import", "app.elf", "pcs.txt", "--rate", RATE_HZ, "-o", "listed.fwprof")
    for names in [["profile.fwprof", "listed.fwprof"], ["listed.fwprof", "profile.fwprof"]]:
        assert report(*names)["overhead_at_most"] is None


LINES = {
    "cmsdk": "FWPROF_CMSDK_TIMER(timer, handler, 0x40001000, 9, 25000000)",
    "nrf": "FWPROF_NRF_TIMER(timer, handler, 0x500ce000, 32)",
    "rp2": "FWPROF_RP2350_TIMER(timer, 5)",
    "stm32": stm32_timer(0x40001400, 55, 16, 0x40023840, 5),
}


def compiled(command, family, line):
    return subprocess.run([*command, *WARNINGS, f"-I{RUNTIME}/timers", "-c", "-"], text=True,
                          input=f'#include "fwprof_{family}.h"\n{line}\n', capture_output=True)


@pytest.mark.parametrize("command", [
    f"{GCC} -mcpu=cortex-m0 -O0 -xc -std=c99 -Wmissing-prototypes",
    f"{GCC} -mcpu=cortex-m33 -Os -xc++ -std=c++11",
    "clang --target=arm-none-eabi -ffreestanding -mcpu=cortex-m4 -O2 -xc",
], ids=["gcc", "c++", "clang"])
def test_each_family_compiles_without_a_warning(command):
    for family, line in LINES.items():
        result = compiled(command.split(), family, line)
        assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("family, line, reason", [
    ("nrf", "FWPROF_NRF51_TIMER(timer, 3)", "must_be_one_of_timers_0_to_2"),
    ("nrf", "FWPROF_NRF_TIMER(timer, handler, 0x40008000, 24)", "must_have_16_or_32_bits"),
    ("rp2", "FWPROF_RP2040_TIMER(timer, 4)", "must_be_one_of_alarms_0_to_3"),
    ("stm32", "FWPROF_STM32_TIMER(timer, TIM7)", "include_the_CMSIS_header_first"),
])
def test_a_timer_that_cannot_be_fails_to_compile(family, line, reason):
    result = compiled([GCC, "-mcpu=cortex-m3", "-xc"], family, line)
    assert result.returncode and reason in result.stderr
