"""Builds the stand-in kernel of tests/firmware/kernels."""

from support.fwprof import build_firmware

WAITS = '-DWAIT=__asm__ volatile("wfi")'
SPINS = "-DWAIT=work(TURNS)"
STARTS = ["-DSTART=0", "-DSTART=-1", "-DSTART=0xdeadbeef", "-DSTART=task_exit",
          "-DTRAMPOLINE=start_task"]


def kernel(*flags, board="mps2-an385", more_sources=()):
    port = ["riscv.c", "riscv_switch.S"] if "rv" in board else ["cortex-m.c"]
    sources = [f"kernels/{name}" for name in ["kernel.c", "likeness.c", *port]]
    return build_firmware(*sources, *more_sources, board=board, flags=flags)
