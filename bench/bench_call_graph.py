"""How the time to report a call graph grows with its size, beside gprof."""

import random
import struct
import subprocess
import tempfile
from pathlib import Path

from measure import cost_of, print_section
from support.fwprof import FWPROF

BASE = 0x10000
FUNCTION_SIZE = 16


def write_program(folder: Path, functions: int) -> Path:
    source = folder / "graph.s"
    source.write_text(".thumb\n" + "".join(
        f".global f{i}\n.type f{i}, %function\nf{i}: .space {FUNCTION_SIZE}\n"
        f".size f{i}, {FUNCTION_SIZE}\n" for i in range(functions)))
    elf = folder / "graph.elf"
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-nostdlib", f"-Ttext={BASE:#x}",
                    "-Wl,-e,f0", source, "-o", elf], check=True)
    return elf


def write_gmon(path: Path, functions: int) -> None:
    draw = random.Random(1)
    bins = functions * FUNCTION_SIZE // 2
    counts = [draw.randrange(100) if i % (FUNCTION_SIZE // 2) == 1 else 0 for i in range(bins)]
    arcs = [struct.pack("<BIII", 1, BASE + FUNCTION_SIZE * draw.randrange(functions) + 4,
                        BASE + FUNCTION_SIZE * draw.randrange(functions) + 2,
                        draw.randint(1, 1000)) for _ in range(5 * functions)]
    path.write_bytes(b"".join([
        struct.pack("<4sI12x", b"gmon", 1),
        struct.pack("<BIIII15sc", 0, BASE, BASE + 2 * bins, bins, 1000, b"seconds", b"s"),
        struct.pack(f"<{bins}H", *counts), *arcs]))


def seconds_for(functions: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        elf, gmon, capture = write_program(folder, functions), folder / "gmon", folder / "capture"
        write_gmon(gmon, functions)
        subprocess.run([FWPROF, "import", elf, gmon, "-o", capture], check=True,
                       capture_output=True)
        return (cost_of([FWPROF, "report", capture, "--calls"], repeats=7).cpu_seconds,
                cost_of(["arm-none-eabi-gprof", "-b", elf, gmon], repeats=1).cpu_seconds)


def main() -> None:
    small, large = seconds_for(2000), seconds_for(20_000)
    print_section(
        "Reporting a call graph",
        """CPU seconds to print every function with its callers and callees, for a random graph
        with five arcs a function, full of cycles. Both programs get the same gmon.out; fwprof
        imports it first.""",
        ["Program", "2,000 functions", "20,000 functions", "Growth", "Target"],
        [[name, f"{small[i]:.3f}", f"{large[i]:.3f}", f"{large[i] / small[i]:.1f} times", target]
         for i, (name, target) in enumerate([("`fwprof report --calls`", "15 times"),
                                             ("gprof", "")])])


if __name__ == "__main__":
    main()
