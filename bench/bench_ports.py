"""What each port costs: instructions for a sample and for a call, and flash and RAM."""

import re
import subprocess
import tempfile
from pathlib import Path

from measure import print_section
from support.boards import board_settings
from support.emulation import exact
from support.fwprof import build_firmware, report

BOARDS = {
    "Cortex-M3": "mps2-an385", "RV32": "virt-rv32", "RV64": "virt-rv64", "ARM926": "versatilepb",
    "Cortex-A15": "virt-a15", "PowerPC": "ppce500", "MIPS32": "malta", "ColdFire": "mcf5208evb",
    "SH-4": "r2d"}
HEADS = ["Handler, CPU's timer", "Handler, any timer", "Sample, all in", "`-pg` call",
         "Counted call", "Timed call", "Flash", "RAM"]
AIM = 1.5
ROUNDS = 2000
CALLS = 15 * ROUNDS
MEMORY = 8192

# Instructions that only save or restore registers, which a Cortex-M does in hardware: in the
# handler of the CPU's timer, and in the general one.
SAVES = {"cortex-m": (0, 0), "riscv": (10, 37), "arm": (2, 1), "powerpc": (14, 41),
         "mips": (12, 47), "coldfire": (0, 4), "sh4": (4, 8)}
HANDLER = re.compile(r"\w+_[Hh]andler|fwprof_sample|\w*acknowledge|\w*set_period|\w+_vectors?")


class Meter:
    def __init__(self, board: str, capture: Path) -> None:
        self.board = board
        self.capture = capture
        self.settings = board_settings(board)

    def build(self, profile: str, *options: object, portable: bool = False) -> Path:
        memory = [] if profile == "none" else ["--memory", MEMORY]
        return Path(build_firmware(
            "conformance/workload.c", board=self.board, profile=profile,
            options=[*memory, *options],
            flags=[f"-DROUNDS={ROUNDS}", *["-DFWPROF_PORTABLE"] * portable]))

    def instructions(self, elf: Path) -> int:
        return int(exact(elf, "--flat", board=self.board, output=self.capture)["total"])

    def usual_path(self) -> tuple[int, int]:
        """Of the last run: the instructions that most samples go through, and the samples."""
        counts = [row["self"] for row in report("--by", "address", self.capture)["rows"]
                  if HANDLER.fullmatch(row.get("function") or "")]
        samples = max(set(counts), key=lambda count: (counts.count(count) > 1, count))
        return round(sum(count for count in counts if count > samples / 2) / samples), samples

    def footprint(self, elf: Path) -> tuple[int, int]:
        text = subprocess.check_output([self.settings["tool_prefix"] + "size", elf], text=True)
        code, data, zeroed = map(int, text.splitlines()[1].split()[:3])
        return code + data, data + zeroed

    def sample_figures(self, bare: int) -> list[float | None]:
        fast_saves, general_saves = SAVES[self.settings["port"]]
        added = self.instructions(self.build("sample")) - bare
        path, samples = self.usual_path()
        if self.settings["timers"] == "timer":
            return [None, path - general_saves, added / samples - general_saves]
        # A portable build enters the general handler by a jump, which is left out.
        portable = self.settings["timers"] == "cpu"
        self.instructions(self.build("sample", *([] if portable else ["--timer", "timer"]),
                                     portable=portable))
        return [path - fast_saves, self.usual_path()[0] - general_saves - portable,
                added / samples - fast_saves]

    def figures(self) -> list[float | None]:
        bare = self.instructions(self.build("none"))
        calls = [self.build("calls", "--rate", 100), self.build("counted", "--rate", 100),
                 self.build("timed")]
        flash, ram = (sampling - without for sampling, without in zip(
            self.footprint(self.build("sample")), self.footprint(self.build("none"))))
        per_call = [(self.instructions(elf) - bare) / CALLS for elf in calls]
        return [*self.sample_figures(bare), *per_call, flash, ram - MEMORY]


def cell(figure: float | None, peer: float | None) -> str:
    return f"{figure:,.0f} ({figure / peer:.2f})" if figure and peer else "none"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        figures = {name: Meter(board, Path(scratch) / "exact.fwprof").figures()
                   for name, board in BOARDS.items()}
    peer = figures["Cortex-M3"]
    print_section(
        "The cost of each port",
        f"""Instructions by `run --exact` on the conformance workload, at -O2 under QEMU, and bytes
        by `size`, each as the difference from the build with no profiler. Samples leave out the
        instructions that save and restore registers. "Handler" is the usual path; "all in" adds
        the slow paths, framing and the wire, which is a polled UART on PowerPC and SH-4 and
        semihosting elsewhere. A call includes its call site. Flash and RAM are for sampling, with
        the board's glue and without the user's block. In brackets is the ratio to Cortex-M3; the
        aim is {AIM} or less.""",
        ["CPU", *HEADS], [[name, *map(cell, row, peer)] for name, row in figures.items()])


if __name__ == "__main__":
    main()
