"""What a sample costs with each ready-made timer, on a model of its chip, beside SysTick."""

import contextlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import print_section
from support.chips import (F0_MEMORY, RENODE_PREFIX, build, executed, imported, on_qemu, on_renode,
                           on_rp2040js, stm32_timer)
from support.emulation import exact
from support.fwprof import FIRMWARE, report

RATE_HZ = 10000


@dataclass
class Model:
    name: str
    cpu: str
    flash: int
    run: Callable[[Path], bytes]
    rounds: int = 42  # Of work, for about 2,000 samples.
    board: str | None = None  # Where `run --exact` counts.


def on_board(cpu: str, board: str) -> Model:
    return Model("QEMU", cpu, 0, partial(on_qemu, board), board=board)


M3, M0 = on_board("cortex-m3", "mps2-an385"), on_board("cortex-m0", "microbit")
F4 = Model("Renode", "cortex-m4", 0x08000000, partial(on_renode, "stm32f4", seconds=0.25))
F0 = Model("Renode", "cortex-m0", 0x08000000,
           partial(on_renode, "stm32f0", seconds=0.25, additions=F0_MEMORY))
RP2040 = Model("rp2040js", "cortex-m0plus", 0x10000000, on_rp2040js, rounds=110)


def systick(hz: int) -> list[str]:
    return ['-DHEADER="fwprof.h"', "-DTIMER=", "-Dtimer=fwprof_systick", f"-Dtimer_hz={hz}",
            "-DHANDLER=fwprof_systick_handler", "-DIRQ=(-1)"]


def ready_made(family: str, line: str, handler: str, irq: int) -> list[str]:
    return [f'-DHEADER="fwprof_{family}.h"', f"-DTIMER={line}", f"-DHANDLER={handler}",
            f"-DIRQ={irq}"]


TIMERS = [
    ("Peer: SysTick", M3, systick(25000000)),
    ("CMSDK", M3, ready_made("cmsdk", "FWPROF_CMSDK_TIMER(timer, handler, 0x40001000, 9, 25000000)",
                             "handler", 9)),
    ("STM32 TIM", F4, ready_made("stm32", stm32_timer(0x40001400, 55, 16, 0x40023840, 5),
                                 "handler", 55)),
    ("nRF TIMER", Model("Renode", "cortex-m4", 0, partial(on_renode, "nrf52840", seconds=0.25)),
     ready_made("nrf", "FWPROF_NRF52_TIMER(timer, 4)", "TIMER4_IRQHandler", 27)),
    ("Peer: SysTick", M0, systick(16000000)),
    ("STM32 TIM", F0, ready_made("stm32", stm32_timer(0x40001400, 18, 16, 0x4002101c, 5),
                                 "handler", 18)),
    ("nRF TIMER", M0, ready_made("nrf", "FWPROF_NRF51_TIMER(timer, 0)", "TIMER0_IRQHandler", 8)),
    ("RP2 alarm", RP2040, ready_made("rp2", "FWPROF_RP2040_TIMER(timer, 1)", "isr_irq1", 1)),
]


def instructions(model: Model, flags: list[str], rate: int) -> int:
    elf = build(model.cpu, model.flash, FIRMWARE / "timers" / "metered.c", *flags,
                f"-DRATE_HZ={rate}", f"-DROUNDS={model.rounds}")
    if rate:
        imported(elf, model.run(elf))
    if model.board:
        return int(exact(elf, "--flat", "--until", "finished", board=model.board)["total"])
    return int(executed())


def measure(model: Model, flags: list[str]) -> list[str]:
    if model.name == "Renode" and not RENODE_PREFIX.exists():
        return ["`make test-slow` installs Renode", "", ""]
    # The work is the same on any model, and QEMU is the quickest.
    plain = replace(M0 if "m0" in model.cpu else M3, rounds=model.rounds)
    without = instructions(plain, systick(1), 0)
    whole = instructions(model, flags, RATE_HZ)
    result = report()
    reported = (f"{result['overhead']:.2%}" if result["overhead"] is not None
                else f"under {result['overhead_at_most']:.2%}" if result.get("overhead_at_most")
                else "")
    return [f"{(whole - without) / result['total']:.1f}", f"{1 - without / whole:.2%}", reported]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_section(
            "Ready-made timers", """The mean of 2,000 samples at 10,000 Hz through the pull
            transport, all in: the model's count of instructions, less that of the same work with
            no profiling. So short a run has more slow samples than a long one.""",
            ["Timer", "Core", "Model", "Instructions", "True overhead", "Reported"],
            ([name, model.cpu.removeprefix("cortex-").upper().replace("PLUS", "+"), model.name,
              *measure(model, flags)] for name, model, flags in TIMERS))
