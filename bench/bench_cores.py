"""What a sample costs where the runtime is built for several cores."""

from measure import print_section
from support.emulation import exact, run
from support.fwprof import build_firmware, report

BOARDS = {"Cortex-M33": ("mps2-an505", "mps2-an521"), "RV32": ("virt-rv32", "virt-rv32-smp")}


def instructions(board: str) -> float:
    elf = build_firmware("two_callers.c", board=board, profile="sample")
    run(elf, board=board)
    ours = sum(row["self"] for row in exact(elf, "--flat", board=board)["rows"]
               if "/runtime/" in (row["file"] or "")
               or row["name"] in ("fwprof_core_id", "board_core", "SysTick_Handler"))
    return float(ours / report()["total"])


def main() -> None:
    print_section(
        "Several cores", """Instructions for a sample at 10,000 Hz, all in, on the core's own timer
        and over semihosting. `run --exact` counts them, with those of `fwprof_core_id`.""",
        ["Core", "Built for one core", "With `-DFWPROF_CORES=2`"],
        [[name, *(f"{instructions(board):.1f}" for board in boards)]
         for name, boards in BOARDS.items()])


if __name__ == "__main__":
    main()
