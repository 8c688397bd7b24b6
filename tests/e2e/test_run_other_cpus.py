"""`run --exact` on CPUs that fwprof cannot decode: it finds their QEMU, and counts flat."""

import subprocess
from pathlib import Path

import pytest

from support.emulation import exact
from support.fwprof import column

# Each calls `work` for ever, which runs a loop of two instructions 100 times from its first.
PROGRAMS = {
    "aarch64": ("virt", "clang --target=aarch64-none-elf -c", "ld.lld -Ttext=0x40100000",
                "1: mov x0, 100\n bl work\n b 1b", "subs x0, x0, 1\n bne work\n ret"),
    "avr": ("uno", "clang --target=avr -mmcu=atmega328p -c", "ld.lld -Ttext=0",
            "ldi r16, 8\n out 0x3e, r16\n 1: ldi r24, 100\n rcall work\n rjmp 1b",
            "dec r24\n brne work\n ret"),
    "xtensa": ("sim", "xtensa-lx106-elf-as", "xtensa-lx106-elf-ld -Ttext=0xfe000000",
               "1: movi a2, 100\n call0 work\n j 1b", "addi a2, a2, -1\n bnez a2, work\n ret"),
}


@pytest.mark.parametrize("cpu", PROGRAMS)
def test_flat_counts_need_no_named_qemu(cpu):
    machine, assembler, linker, start, work = PROGRAMS[cpu]
    Path("app.s").write_text("".join(
        f".balign 4\n.global {name}\n.type {name}, %function\n{name}: {code}\n"
        f".size {name}, . - {name}\n" for name, code in [("_start", start), ("work", work)]))
    subprocess.run([*assembler.split(), "app.s", "-o", "app.o"], check=True)
    subprocess.run([*linker.split(), "app.o", "-o", "app.elf"], check=True)
    result = exact("app.elf", "--until", "work:11", "--timeout", 60, board=machine)
    assert (result["cpu"], column(result)["work"]) == (cpu, 10 * 201)
