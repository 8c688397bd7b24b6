"""Halting on stand-in kernels: tasks with no glue, and stacks that are whole through handlers."""

import pytest

from support.boards import gdb_stub
from support.fwprof import build_firmware, fwprof, report, shares, warnings
from support.image import symbol_address
from support.recording import UNCAPPED, record
from support.sim import Chip
from support.stepping import Stub, stepping_server

WAITS = '-DWAIT=__asm__ volatile("wfi")'
SPINS = "-DWAIT=work(TURNS)"


def kernel(*flags, board="mps2-an385"):
    port = ["riscv.c", "riscv_switch.S"] if "rv" in board else ["cortex-m.c"]
    sources = [f"kernels/{name}" for name in ["kernel.c", "likeness.c", *port]]
    return build_firmware(*sources, board=board, flags=flags)


def on_chip(elf, *options, samples=300):
    with Chip(elf, semihosting=1) as chip:
        chip.run(100000)
        return record(elf, "--dap", chip.dap_address, "--samples", samples, *UNCAPPED, *options)


def at_each_instruction(elf, board, start, count):
    """Samples `count` instructions in a row, from the second call of `start`."""
    with gdb_stub(board, elf, "-S") as address, Stub(address, board) as stub:
        for _ in range(2):
            stub.step()
            stub.run_to(symbol_address(elf, start))
        with stepping_server(stub) as server:
            return record(elf, "--gdb", server, "--stacks", "--samples", count, *UNCAPPED)


def rows(by):
    return {row["name"]: row for row in report("--by", by)["rows"]}


def stacks():
    lines = fwprof("export", "--format", "folded", "-o", "-").stdout.splitlines()
    return {line.rpartition(" ")[0] for line in lines}


@pytest.mark.parametrize("like, names", [
    ("freertos", "heavy light IDLE"),
    ("zephyr", "heavy light idle"),
    ("nameless_zephyr", "heavy light_task idle"),
    ("rt_thread_4", "heavy light tidle"),
    ("rt_thread_5", "heavy light tidle"),
    ("chibios", "heavy light idle"),
    ("nuttx", "heavy_task light_task idle_task"),
])
def test_a_kernel_gives_names(like, names):
    elf = kernel(f"-DLIKE_{like}", "-DTURNS=100")
    result = on_chip(elf, "--stacks")
    assert "short-stacks" not in warnings(result)
    found = rows("task")
    assert set(found) == {*names.split(), "[interrupts]"}
    for name in "heavy", "light":
        own = shares(report("--task", next(row for row in found if name in row)), "total")
        assert own[f"{name}_task"] == 1


def test_a_kernel_without_dwarf_is_named_in_a_warning():
    result = on_chip(kernel("-DLIKE_zephyr", "-g0"), "--method", "halt", samples=5)
    assert "has Zephyr, but no debug information" in warnings(result)["no-task-layout"]


STARTS = ["-DSTART=0", "-DSTART=-1", "-DSTART=0xdeadbeef", "-DSTART=task_exit",
          "-DTRAMPOLINE=start_task"]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_tasks_of_any_kernel_are_whole_and_named_for_their_entry(board, start):
    if board == "mps2-an385":
        result = on_chip(kernel(start, "-DTURNS=100"), "--stacks")
    else:
        result = at_each_instruction(kernel(start, board=board), board, "heavy_job", 600)
    assert "no-task-layout" not in warnings(result)
    assert not [stack for stack in stacks() if "cut short" in stack and "_task" in stack]
    assert {"heavy_task", "light_task", "idle_task"} <= set(rows("task"))
    root = "start_task;" * ("TRAMPOLINE" in start)
    assert {f"{root}heavy_task;heavy_job;work", f"{root}light_task;light_job;work"} <= stacks()


@pytest.mark.parametrize("flags", [["-DLIKE_threadx", SPINS], ["-DLIKE_threadx", WAITS], [WAITS]],
                         ids=["threadx-spinning", "threadx-sleeping", "other-sleeping"])
def test_waiting_inside_pendsv_is_idle(flags):
    result = on_chip(kernel(*flags, "-DTURNS=100"), "--stacks", samples=400)
    assert "short-stacks" not in warnings(result)
    tasks = shares(report("--by", "task"))
    assert tasks.get("idle", 0) + tasks.get("[sleep]", 0) > 0.3
    assert shares(report("--by", "context")).get("PendSV", 0) < 0.05
    assert not [stack for stack in stacks() if "_task" in stack and "[sleep]" in stack]
    if "-DLIKE_threadx" in flags:
        assert not [stack for stack in stacks() if "_task" in stack and "switch;work" in stack]
