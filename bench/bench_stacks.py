"""What a sample with a call stack costs on Cortex-M3, and how many of them a UART carries."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from measure import print_section
from support.boards import qemu_command
from support.emulation import exact, stacks
from support.fwprof import FIRMWARE, build_firmware, fwprof, report
from support.workloads import duktape, images

BOARD = "mps2-an385"
HANDLERS = ("SysTick_Handler", "fwprof_")


def run_alone(elf: Path, serial: str = "null") -> None:
    command = ["shift=5,sleep=off" if word == "shift=5" else word
               for word in qemu_command(BOARD, elf, serial)]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)


def cost_of(elf: Path) -> list[str]:
    """Instructions in the scan, instructions in all, and bytes."""
    rows = exact(elf, "--flat")["rows"]
    run_alone(elf)
    fwprof("import", elf, "fwprof.stream")
    result = report()
    assert not any(result["losses"].values())
    ours = [row for row in rows
            if row["name"].startswith(HANDLERS) or "/runtime/" in (row["file"] or "")]
    scan = [row for row in ours if row["name"] == "fwprof_scan_blocks"]
    means = [sum(row["self"] for row in part) / result["total"] for part in [scan, ours]]
    return [*(f"{mean:,.0f}" for mean in means),
            f"{Path('fwprof.stream').stat().st_size / result['total']:.1f}"]


def recursion(*flags: str) -> Path:
    return Path(build_firmware("stacks/deep.c", options=["--runtime"],
                               flags=["-DTRANSPORT=fwprof_semihosting", "-DMILLISECONDS=2000",
                                      *flags]))


def print_costs() -> None:
    def of_duktape(*options: object, rounds: int = 6) -> list[str]:
        return cost_of(duktape(rounds, profile="stacks", options=options))

    print_section(
        "A sample with its stack", """Means on Cortex-M3 with SysTick and semihosting, counted by
        `run --exact`. "In all" has the handler, the scan, the framing and the flush. Unless said,
        the rate is 1,000 Hz and the block 32 KB. Duktape's stack has 320 words on average, and a
        whole copy of it takes 1,400 bytes.""",
        ["Program", "Scan", "In all", "Wire bytes", "Target"],
        [["Duktape", *of_duktape(), "1,700; 64, then 40"],
         ["Duktape at 10,000 Hz", *of_duktape("--rate", 10000, rounds=2), ""],
         ["Duktape at 200 Hz, in 4 KB", *of_duktape("--rate", 200, "--memory", 4096, rounds=20),
          ""],
         ["Duktape in 2 KB", *of_duktape("--memory", 2048), ""],
         ["The stb image codecs", *cost_of(images(profile="stacks")), ""],
         ["Asleep, two calls deep, in 2 KB", *cost_of(recursion("-DSLEEP", "-DDEPTH=0")), ""]])


def through_uart(rate: int) -> list[str]:
    elf = duktape(60, profile="stacks", extra=[FIRMWARE / "stacks" / "slow_uart.c"],
                  options=["--rate", rate, "--memory", 4096, "--transport", "pull"])
    run_alone(elf, "file:uart.bin")
    fwprof("import", elf, "uart.bin")
    result = report()
    row = result["rows"][0]
    share = row["self"] / result["total"]
    independent = share * (1 - share) * (1.96 * result["total"] / row["margin"]) ** 2
    cut = sum(weight for stack, weight in stacks("profile.fwprof").items()
              if stack[0] == "[cut short]")
    return [f"{rate:,} Hz", f"{independent / result['seconds']:.0f}",
            f"{cut / result['total']:.1%}", "150"]


def print_uart() -> None:
    print_section(
        "Stacks through a UART", """Duktape for about eight seconds, through a wire that takes
        11,520 bytes a second, with 256-byte reads and a block of 4 KB. Independent stacks are as
        many as would give the margins that the report shows.""",
        ["Asked rate", "Independent stacks a second", "Cut short", "Target"],
        [through_uart(rate) for rate in [200, 400, 1000, 4000]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_costs()
        print_uart()
