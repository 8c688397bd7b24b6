"""Samples a second through OpenOCD and through QEMU's GDB stub, beside what users do there now."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import print_section
from support.boards import gdb_stub
from support.recording import UNCAPPED, busy, record
from support.sim import Chip, OpenOcd, workload
from support.workloads import duktape

SECONDS = 0.6
TURNS = 3
PROFILE_SAMPLES = 10000  # Where OpenOCD 0.12 stops.

Rate = Callable[[], float]


def our_rate(elf: Path, *arguments: object) -> float:
    result = record(elf, *arguments, "--duration", SECONDS, *UNCAPPED)
    return float(result["total"] / result["seconds"])


def profile_rate(openocd: OpenOcd) -> float:
    """Timed inside OpenOCD, and with a range so small that writing the file costs nothing."""
    taken = openocd.tcl("set start [clock micros]; capture {profile 1 gmon.out 0 4}; "
                        "expr {[clock micros] - $start}")
    return int(re.findall(r"completed. (\d+) samples", openocd.log())[-1]) / int(taken) * 1e6


def gdb_rate(elf: Path, address: str, stacks: bool) -> float:
    with subprocess.Popen(["gdb-multiarch", "-nx", "-q", "--interpreter=mi", elf], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gdb:
        def ask(command: str, answer: str) -> None:
            assert gdb.stdin and gdb.stdout
            print(command, file=gdb.stdin, flush=True)
            line = next(line for line in gdb.stdout if line.startswith((answer, "^error")))
            assert line.startswith(answer), line

        def sample() -> None:
            ask("-exec-continue", "*running")
            ask("-exec-interrupt", "*stopped")
            if stacks:
                ask("-stack-list-frames", "^done,stack")

        ask("-gdb-set mi-async on", "^done")
        ask(f"-target-select remote {address}", "^connected")
        for _ in range(5):  # GDB reads the symbols as it first needs them.
            sample()
        count, start = 0, time.monotonic()
        while (elapsed := time.monotonic() - start) < SECONDS:
            sample()
            count += 1
        ask("-target-detach", "^done")
    return count / elapsed


def row(title: str, ours: float, peer: float, target: str) -> list[str]:
    return [title, f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.2f}", target]


def compare(title: str, ours: Rate, peer: Rate, target: str) -> list[str]:
    pairs = [(ours(), peer()) for _ in range(TURNS)]
    our, peers = (statistics.median(rates) for rates in zip(*pairs))
    return row(title, our, peers, target)


def through_openocd(title: str, elf: Path, target: str, driver: str = "bulk",
                    pcsr: bool = True) -> list[str]:
    with Chip(elf, pcsr=pcsr) as chip, OpenOcd(chip, driver) as openocd:
        return compare(title, lambda: our_rate(elf, "--openocd", openocd.tcl_address),
                       lambda: profile_rate(openocd), target)


def by_packets(elf: Path) -> list[str]:
    """What a real probe's rate follows, and what the host's load cannot change."""
    with Chip(elf) as chip, OpenOcd(chip) as openocd:
        chip.command("clear")
        openocd.tcl("profile 60 gmon.out")
        peer = 1000 * PROFILE_SAMPLES / chip.stats()["packets"]
        chip.command("clear")
        total = record(elf, "--openocd", openocd.tcl_address, "--duration", 2 * SECONDS)["total"]
        ours = 1000 * total / chip.stats()["packets"]
    return row("PCSR, if the probe takes 1,000 packets a second", ours, peer, "at least 0.85")


def through_qemu(title: str, elf: Path, target: str, stacks: bool) -> list[str]:
    with gdb_stub("mps2-an385", elf) as address:
        return compare(title, lambda: our_rate(elf, "--gdb", address, *["--stacks"] * stacks),
                       lambda: gdb_rate(elf, address, stacks), target)


def main() -> None:
    flash = workload("ALL_IN_FLASH")
    heads = ["Samples a second", "fwprof", "Peer", "Ratio", "Target"]
    print_section(
        "Through OpenOCD",
        f"""`record --openocd` beside OpenOCD 0.12's own `profile` command, in the same OpenOCD on
        the simulated chip, whose link is as fast as the host can make it. Each figure is the median
        of {TURNS} turns, but for one that is worked out from the count of packets. Halting has its
        cap lifted.""",
        heads,
        [through_openocd("PCSR, SWD", flash, "at least 0.85"),
         through_openocd("PCSR, JTAG", flash, "at least 0.85", "bitbang"),
         by_packets(flash),
         through_openocd("PCSR, code in flash and RAM (the peer's addresses are wrong)", workload(),
                         ""),
         through_openocd("Halting", flash, "at least 5", pcsr=False)])
    print_section(
        "Through QEMU's GDB stub",
        f"""`record --gdb` with its cap lifted, beside GDB driven over MI with `mi-async`, which
        continues, interrupts at once, and for stacks lists the frames. Each figure is the median of
        {TURNS} turns.""",
        heads,
        [through_qemu("PC", busy(), "at least 8", False),
         through_qemu("Stacks of Duktape", duktape(rounds=100000), "at least 15", True)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
