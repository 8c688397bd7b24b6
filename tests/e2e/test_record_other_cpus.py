"""`record --gdb` on CPUs that fwprof has no row for: true addresses, or a refusal."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from support.boards import is_listening
from support.fwprof import free_port, fwprof, shares, wait_until
from support.gdb_proxy import GdbProxy
from support.process import Process, output_of
from support.recording import UNCAPPED, record

# It needs no stack, and `spin` lies where a PC that is cut to a byte or halved does not reach.
SOURCE = """
    .section .vectors, "ax"
    .globl _start
_start: {jump} spin
    .text
    .type spin, @function
spin: nop
    nop
    {jump} spin
    .size spin, . - spin
"""
CPUS = {
    "avr": ("jmp", ["--target=avr", "-mmcu=atmega328p"], 0, ["-M", "uno", "-bios"]),
    "aarch64": ("b", ["--target=aarch64-none-elf"], 0x40200000,
                ["-M", "virt", "-cpu", "cortex-a53", "-nic", "none", "-kernel"]),
}


@contextmanager
def spinning(cpu):
    jump, flags, base, machine = CPUS[cpu]
    Path("app.s").write_text(SOURCE.format(jump=jump))
    output_of("clang", *flags, "-c", "app.s")
    output_of("ld.lld", "-N", f"--section-start=.vectors={base:#x}", f"-Ttext={base + 0x1200:#x}",
              "app.o", "-o", "app.elf")
    port = free_port()
    with Process(f"qemu-system-{cpu}", *"-display none -monitor none -serial null".split(),
                 "-gdb", f"tcp:127.0.0.1:{port}", *machine, "app.elf") as qemu:
        wait_until(lambda: is_listening(port) or qemu.poll() is not None, "QEMU's GDB stub")
        yield f"127.0.0.1:{port}"


@pytest.mark.parametrize("cpu", CPUS)
def test_addresses_are_true(cpu):
    with spinning(cpu) as address:
        result = record("app.elf", "--gdb", address, "--samples", 100, *UNCAPPED)
    assert shares(result)["spin"] > 0.9


def test_a_false_description_is_refused_where_nothing_else_tells():
    class OnlyAllRegisters(GdbProxy):
        def request(self, payload):
            return b"" if payload.startswith(b"p") else None

    with spinning("avr") as address, OnlyAllRegisters(address) as proxy:
        result = fwprof("record", "app.elf", "--gdb", proxy.address, "--samples", 5, status=1)
    assert "does not say where the program counter is" in result.stderr
    assert not Path("profile.fwprof").exists()
