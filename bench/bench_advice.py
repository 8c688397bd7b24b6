"""What `advise` and `place` cost, and what Duktape gains from `place` and from a guided build."""

import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import cost_of, print_section
from support.emulation import exact, run
from support.fwprof import FWPROF, fwprof, report
from support.placement import best_share, bytes_in_ram, place, script_with, share_in_ram
from support.workloads import duktape, duktape_by_clang, images

FUNCTION_SIZE = 40
SEEDS = range(1, 6)


def write_program(functions: int) -> None:
    """Functions with lines, a loop and two calls, each in its own section; and a capture."""
    draw = random.Random(1)
    Path("big.s").write_text('.syntax unified\n.thumb\n.file 1 "big.c"\n' + "".join(
        f'.section .text.f{i}, "ax"\n.global f{i}\n.type f{i}, %function\n'
        f"f{i}: .loc 1 {3 * i + 1}\npush {{r4, lr}}\n1: .loc 1 {3 * i + 2}\n"
        + "adds r4, #1\n" * 12 + f"bne 1b\nbl f{draw.randrange(functions)}\n"
        f"bl f{draw.randrange(functions)}\nnop\npop {{r4, pc}}\n.size f{i}, . - f{i}\n"
        for i in range(functions)))
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-nostdlib", "-Ttext=0x10000",
                    "-Wl,-e,f0", "big.s", "-o", "big.elf"], check=True)
    Path("pcs.txt").write_text("".join(
        f"{0x10000 + FUNCTION_SIZE * i + 2 * draw.randrange(14):#x}\n"
        for i in range(functions) for _ in range(min(int(draw.paretovariate(1.2)), 200) + 3)))
    Path("one.txt").write_text("0x10000\n")
    fwprof("import", "big.elf", "pcs.txt", "-o", "big.fwprof")


def seconds_for(functions: int) -> list[float]:
    write_program(functions)
    return [cost_of([FWPROF, *words.split()], repeats=7).cpu_seconds for words in [
        "report big.fwprof", "import big.elf one.txt -o one.fwprof", "advise big.fwprof",
        "advise big.fwprof --elf big.elf", "place big.fwprof --size 16K -o big.ld"]]


def print_costs() -> None:
    sizes = [seconds_for(2000), seconds_for(20_000)]
    names = ["`report`", "Reading the ELF", "`advise`", "`advise --elf`", "`place --size 16K`"]
    print_section(
        "Advice and placement",
        """CPU seconds for a generated program with samples in every function. Reading the ELF is
        an import of one address. The target is twice `report`, plus that.""",
        ["Command", "2,000 functions", "20,000 functions"],
        [*([name, *(f"{seconds[i]:.3f}" for seconds in sizes)] for i, name in enumerate(names)),
         ["Target", *(f"{2 * seconds[0] + seconds[1]:.3f}" for seconds in sizes)]])


def hottest_first(rows: list[dict[str, int]], size: int) -> float:
    held = 0
    for row in rows:
        if row["size"] and row["size"] <= size:
            size -= row["size"]
            held += row["self"]
    return held / sum(row["self"] for row in rows)


def placement_column(build: Callable[..., Path], size: int) -> list[str]:
    """`build` takes a list of the linker's flags, and build_firmware's other arguments."""
    rows = exact(build([]), "--flat")["rows"]
    total = sum(row["self"] for row in rows)
    draws = []
    for seed in SEEDS:
        run(build([], profile="sample", options=["--seed", seed]), output="samples.fwprof")
        result = place("samples.fwprof", "--size", size, "-o", "fast.ld")
        elf = build([f"-T{script_with('fast.ld')}"])
        assert bytes_in_ram(elf) <= size
        run(elf, "--exact", "--flat", output="fast.fwprof")
        chosen, early = ({function["name"] for function in result[key]}
                         for key in ("functions", "left_out"))
        movable = [row | {"size": 0} if row["name"] in early else row for row in rows]
        draws.append([share_in_ram("fast.fwprof"),
                      sum(row["self"] for row in rows if row["name"] in chosen) / total,
                      best_share(movable, size - result["veneer_bytes"])])
    linked, held, best = zip(*draws)
    return [*(f"{100 * min(shares):.1f} to {max(shares):.1%}" for shares in (linked, held)),
            *(f"{share:.1%}" for share in (statistics.mean(best), best_share(rows, size),
                                           hottest_first(rows, size)))]


def placement_rows() -> list[list[str]]:
    columns = [placement_column(lambda link, **more: duktape(8, link_flags=link, **more), size)
               for size in (4096, 16384, 32768)]
    columns.append(placement_column(lambda link, **more: images(9, flags=link, **more), 4096))
    names = ["`place`, linked and run; the veneers' own instructions count",
             "The same choice, by the first build's counts",
             "The best choice, less start-up code and the same room for veneers",
             "The best choice of any functions, with no veneers", "Hottest first, with no veneers"]
    return [list(row) for row in zip(names, *columns)]


def guided_row() -> list[str]:
    plain = duktape_by_clang()
    run(duktape(86, profile="sample", engine=plain))
    fwprof("export", "--format", "llvm-profile", "-o", "duktape.prof")
    guided = duktape_by_clang("-fprofile-sample-use=duktape.prof", "-fprofile-sample-accurate")
    before, after = (exact(duktape(86, engine=engine), "--flat")["total"]
                     for engine in (plain, guided))
    large, small = (int(subprocess.check_output(["size", engine]).split()[6])
                    for engine in (plain, guided))
    return [f"{report()['total']:,}", f"{after / before - 1:+.1%}", f"{small / large - 1:+.1%}",
            "-6%, in no more code"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_costs()
        print_section(
            "Acting on a profile",
            """The share of instructions that run from RAM, on Cortex-M3. `place` has five draws of
            about 10,000 samples. The best choices have exact counts, and may split
            the sections of libgcc and newlib, which no linker can. The target is within a point of
            the best, for Duktape at 16 KB.""",
            ["Choice", "Duktape, 4 KB", "16 KB", "32 KB", "stb's codecs, 4 KB"], placement_rows())
        print_section(
            "A guided build",
            """Duktape by Clang 14 at -O2 with our `llvm-profile`, against the same without it, on
            the load that was sampled. Another draw of samples moves the gain by about a point.""",
            ["Samples", "Instructions", "Code", "Target"], [guided_row()])


if __name__ == "__main__":
    main()
