"""Each task's deepest stack, against the stack pointer itself and the kernel's fill pattern."""

import re
import subprocess
from pathlib import Path

import pytest

from support.boards import TESTED_BOARDS, board_settings, gdb_stub, qemu_command
from support.emulation import exact, run, single_stepping
from support.fwprof import build_firmware, fwprof, report
from support.image import symbol_address
from support.kernels import kernel
from support.recording import UNCAPPED, record
from support.sim import Chip

# How QEMU's log of registers shows the PC and SP. That of SH-4 lacks SP.
REGISTERS = {
    "cortex-m": (r"R15=(\w+)", r"R13=(\w+)"), "arm": (r"R15=(\w+)", r"R13=(\w+)"),
    "riscv": (r"^ pc +(\w+)", r"x2/sp +(\w+)"), "mips": (r"^pc=0x(\w+)", r" sp (\w+)"),
    "powerpc": (r"^NIP (\w+)", r"^GPR00 \w+ (\w+)"),
    "coldfire": (r"^PC = (\w+)", r"A7 = (\w+)")}
BOARDS = [board for board in ["mps2-an385", "microbit", "versatilepb", "virt-rv32", "virt-rv64",
                              "malta", "ppce500", "mcf5208evb"] if board in TESTED_BOARDS]


def tasks(*arguments):
    return {row["name"]: row for row in report("--by", "task", *arguments)["rows"]}


def true_depth(elf, board):
    """From the stack pointer before each instruction, once the reset code has set it."""
    command = qemu_command(board, elf)
    # QEMU cannot log PowerPC's registers while it counts instructions.
    del command[command.index("-icount"):command.index("-icount") + 2]
    subprocess.run([*command, *single_stepping("cpu")], stdin=subprocess.DEVNULL, timeout=300)
    text = Path("steps.log").read_text()
    pcs, sps = ([int(word, 16) for word in re.findall(pattern, text, re.M)]
                for pattern in REGISTERS[board_settings(board)["port"]])
    start = pcs.index(symbol_address(elf, "board_start"))
    return_address = 4 * (board == "mcf5208evb")
    return sps[start] + return_address - min(sps[start:])


@pytest.mark.parametrize("board, flags", [
    *((board, ["-O2"]) for board in BOARDS),
    *((board, ["-O0"]) for board in ["mps2-an385", "virt-rv32"]),
    ("microbit", ["-Os"]), ("virt-rv32", ["-Os", "-msave-restore"])])
def test_the_exact_depth_is_that_of_the_stack_pointer(board, flags):
    elf = build_firmware("advice/depth.c", board=board, flags=flags)
    exact(elf, board=board)
    row = tasks("exact.fwprof")["[no task]"]
    assert (row["stack_used"], row["stack_is_exact"]) == (true_depth(elf, board), True)
    path = [step["function"] for step in row["stack_path"]]
    assert path[path.index("large"):][:5] == ["large", *["recurse"] * 4]
    assert sum(step["bytes"] for step in row["stack_path"]) == row["stack_used"]


def test_alloca_makes_it_a_lower_bound():
    elf = build_firmware("advice/depth.c", flags=["-DDYNAMIC"])
    exact(elf)
    row = tasks("exact.fwprof")["[no task]"]
    assert not row["stack_is_exact"] and row["stack_used"] == true_depth(elf, "mps2-an385") - 104
    text = fwprof("report", "--deepest", "exact.fwprof").stdout
    assert f"{row['stack_used']:,}  [no task]" in text and "lower bound after alloca" in text
    assert re.search(r"^ *[\d,]+ +5,0\d\d +large +depth.c:\d+$", text, re.M)


@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_each_task_has_its_own_and_samples_give_a_lower_bound(board):
    elf = kernel("-DLIKE_freertos", "-DTURNS=100", board=board)
    exact(elf, "--duration", 0.01, board=board)
    truth = tasks("exact.fwprof")
    with gdb_stub(board, elf) as address:
        record(elf, "--gdb", address, "--stacks", "--samples", 200, *UNCAPPED)
    sampled = tasks()
    for name in "heavy", "light":
        assert truth[name]["stack_is_exact"] and truth[name]["stack_size"] >= 1024
        assert truth[name]["stack_path"][-1]["function"] == f"{name}_task"
        assert not sampled[name]["stack_is_exact"]
        assert 0 < sampled[name]["stack_used"] <= truth[name]["stack_used"]
        assert sampled[name]["stack_untouched"] is None
    assert re.search(r"(>=|≥)\d+ +[\d,]+ +(>=|≥)\d+% +heavy",
                     fwprof("report", "--by", "task").stdout)


def test_the_runtime_s_stack_samples_give_a_lower_bound():
    run(build_firmware("two_callers.c", profile="stacks"))
    sampled = tasks()["[no task]"]
    exact(build_firmware("two_callers.c"))
    assert not sampled["stack_is_exact"]
    assert 0 < sampled["stack_used"] <= tasks("exact.fwprof")["[no task]"]["stack_used"]


@pytest.mark.parametrize("like, fill", [("freertos", 0xa5a5a5a5), ("zephyr", 0xaaaaaaaa),
                                        ("rt_thread_4", 0x23232323), ("nuttx", 0xdeadbeef)])
def test_a_debugger_reads_the_fill_pattern(like, fill):
    """The stand-in fills only a part of each stack, as if unseen calls had used the rest."""
    elf = kernel(f"-DLIKE_{like}", "-DTURNS=100", f"-DFILL={fill:#x}", "-DMARKS=100,0,130")
    with Chip(elf, semihosting=1) as chip:
        chip.run(100000)
        record(elf, "--dap", chip.dap_address, "--method", "halt", "--samples", 300, *UNCAPPED)
    found = sorted((row for row in tasks().values() if row["stack_size"]),
                   key=lambda row: row["stack_bottom"])
    assert [row["stack_untouched"] for row in found] == [400, 0, 520]
    assert all(row["stack_used"] is None for row in found)
    assert re.search(r"^ *400 +1,024 +61% +heavy", fwprof("report", "--by", "task").stdout, re.M)


def test_wrong_usage_and_a_capture_without_stacks():
    assert "only with" in fwprof("report", "--deepest", "--by", "line", status=2).stderr
    exact(build_firmware("advice/depth.c"), "--flat")
    assert "no call stacks" in fwprof("report", "--deepest", "exact.fwprof").stderr
    assert tasks("exact.fwprof")["[no task]"]["stack_used"] is None
