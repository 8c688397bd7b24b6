"""`run --exact` on stand-in kernels: tasks, their stacks and the idle share."""

import subprocess
from pathlib import Path

import pytest

from support.emulation import exact, qemu_that_hides, run, stacks
from support.fwprof import build_firmware, column, fwprof, report, warnings
from support.kernels import SPINS, STARTS, WAITS, kernel

ROUNDS = ["--until", "heavy_job:51"]


def by_task():
    return column(report("--by", "task", "exact.fwprof"))


def own_calls(task, name):
    """The instructions of a function in a task, by the report of that task alone."""
    return column(report("--task", task, "exact.fwprof")).get(name, 0)


@pytest.mark.parametrize("like, names, board", [
    ("freertos", "heavy light IDLE", "mps2-an385"),
    ("freertos", "heavy light IDLE", "virt-rv64"),
    ("zephyr", "heavy light idle", "virt-rv32"),
    ("nameless_zephyr", "heavy light_task idle", "mps2-an385"),
    ("rt_thread_5", "heavy light tidle", "virt-rv32"),
    ("chibios", "heavy light idle", "mps2-an385"),
    ("nuttx", "heavy_task light_task idle_task", "mps2-an385"),
])
def test_a_kernel_gives_names_and_its_idle_task(like, names, board):
    result = exact(kernel(f"-DLIKE_{like}", "-DTURNS=100", board=board), *ROUNDS, board=board)
    heavy, light, idle = names.split()
    tasks = by_task()
    assert set(tasks) == {heavy, light, idle, "[interrupts]", "[no task]"}
    assert warnings(result) == {} and "[cut short]" not in column(result)
    assert own_calls(heavy, "heavy_job") == column(result)["heavy_job"]
    assert own_calls(light, "work") == own_calls(idle, "work")
    assert own_calls(heavy, "work") / own_calls(light, "work") == pytest.approx(3, rel=0.01)
    assert result["idle"] == pytest.approx(tasks[idle] / result["total"])


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_tasks_of_any_kernel_are_whole_and_named_for_their_entry(board, start):
    result = exact(kernel(start, board=board), *ROUNDS, board=board)
    assert "[cut short]" not in column(result)
    assert set(by_task()) == {"heavy_task", "light_task", "idle_task", "[interrupts]", "[no task]"}
    root = ("start_task",) * ("TRAMPOLINE" in start)
    assert {stack for stack in stacks("exact.fwprof") if stack[-2:-1] != ("interrupt_work",)
            and stack[-1] == "work"} == {
        (*root, "heavy_task", "heavy_job", "work"), (*root, "light_task", "light_job", "work"),
        (*root, "idle_task", "work")}


@pytest.mark.parametrize("way", ["BY_STUB", "BY_MRET", "BY_SCHEDULER", "BY_CALL"])
def test_preempted_tasks_keep_their_stacks_however_they_switch(way):
    board, port = ("mps2-an385", []) if way == "BY_STUB" else ("virt-rv32",
                                                               ["exact/switches_riscv.S"])
    elf = build_firmware("exact/switches.c", *port, board=board, flags=[f"-D{way}"])
    result = exact(elf, "--timeout", 60, board=board)
    assert "[cut short]" not in column(result) and column(result, "calls")["choose"] > 400
    found = stacks("exact.fwprof")
    assert max(map(len, found)) < 12
    for task, rounds in [("small_task", 1000), ("medium_task", 3000), ("large_task", 6000)]:
        weight = sum(weight for stack, weight in found.items()
                     if stack[-3:] == (task, "work", "spin"))
        assert weight == own_calls(task, "spin") == 20 * (2 * rounds + 1)


def test_waiting_inside_pendsv_is_idle():
    sleeping = exact(kernel("-DLIKE_threadx", WAITS, "-DTURNS=100"), *ROUNDS)["idle"]
    assert exact(kernel(WAITS, "-DTURNS=100"), *ROUNDS)["idle"] == pytest.approx(sleeping, abs=0.01)
    spinning = exact(kernel("-DLIKE_threadx", SPINS, "-DTURNS=100"), *ROUNDS)
    assert sleeping > 0.5 and spinning["idle"] == pytest.approx(sleeping, abs=0.02)
    assert column(report("--by", "context", "exact.fwprof"))["PendSV"] < 0.01 * spinning["total"]
    assert [stack for stack in stacks("exact.fwprof") if stack[-2:] == ("kernel_switch", "work")
            ] == [("PendSV_Handler", "kernel_switch", "work")]


def test_the_gate_leaves_out_a_kernel_that_spins_while_idle():
    for name, flags in [("old", []), ("new", ["-O0"])]:
        run(kernel("-DLIKE_threadx", SPINS, "-DTURNS=100", *flags), "--exact", "--duration", 0.05,
            output=name)
    assert report("old")["total"] == report("new")["total"]
    fwprof("diff", "old", "new", "--fail-above", 5, status=3)


def test_a_task_that_names_itself_stays_one_task():
    exact(kernel("-DLIKE_freertos", "-Wl,--wrap=port_interrupt", more_sources=["exact/renames.c"]),
          *ROUNDS)
    assert set(by_task()) == {"Heavy", "Light", "IDLE", "[interrupts]", "[no task]"}


def test_without_a_way_to_memory_tasks_are_named_for_their_entry():
    result = exact(kernel("-DLIKE_freertos"), *ROUNDS, "--qemu",
                   qemu_that_hides("cpu_memory_rw_debug"))
    assert "lets no plugin read memory" in warnings(result)["no-task-layout"]
    assert {"heavy_task", "light_task", "idle_task"} < set(by_task())


def test_interrupts_do_not_multiply_a_capture():
    result = exact(build_firmware("exact/storm.c"))
    calls = column(result, "calls")["SysTick_Handler"]
    assert calls > 1000 and column(result, "total")["SysTick_Handler"] == pytest.approx(
        1001 * calls, abs=1001)
    # A copy of the handler below each stack would take over 10 MB.
    assert Path("exact.fwprof").stat().st_size < 3_000_000
    callers = {stack[-2:-1] for stack in stacks("exact.fwprof") if stack[-1] == "SysTick_Handler"}
    assert {(), ("branch",)} <= callers


def test_start_up_code_that_jumps_by_a_return_is_whole():
    Path("start.s").write_text(
        ".global _start\n.type _start, %function\n_start: ldr lr, =1f\n mov pc, lr\n"
        ".size _start, . - _start\n nop\n1: bl work\n b 1b\n"
        ".type work, %function\nwork: bx lr\n.size work, . - work\n")
    subprocess.run(["arm-none-eabi-gcc", "-nostdlib", "start.s", "-o", "start.elf"], check=True)
    result = exact("start.elf", "--until", "work:10", board="versatilepb")
    assert column(result, "calls")["work"] == 9 and "[cut short]" not in column(result)
