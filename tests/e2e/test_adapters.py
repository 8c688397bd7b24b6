"""The runtime's adapters for FreeRTOS and ThreadX, on a stand-in kernel."""

import subprocess
from pathlib import Path

import pytest

from support import stream
from support.emulation import run
from support.fwprof import FIRMWARE, ROOT, build_firmware, column, fwprof, report, shares
from support.statistics import share_margin


def profile(adapter="freertos", board="mps2-an385", **settings):
    flags = [f"-I{FIRMWARE}/adapters", f"-I{ROOT}/runtime/port/cortex-m", f"-D{adapter.upper()}",
             *(f"-D{name}={value}" for name, value in settings.items())]
    elf = build_firmware("adapters/tasks.c", "scheduler.c", ROOT / f"runtime/os/{adapter}.c",
                         board=board, options=["--runtime"], flags=flags)
    run(elf, "--save-stream", "saved", board=board)
    assert not any(report()["losses"].values())
    return elf


def workers():
    """Each row, so that a task which was split or merged shows."""
    rows = [row for row in report("--by", "task")["rows"] if "worker" in row["name"]]
    return sorted((row["name"], row["self"]) for row in rows)


def assert_true_shares(tasks, generations=1):
    names = {f"worker {number}": 2 if number % tasks == 0 else 1
             for number in range(tasks * generations)}
    rows = workers()
    assert [name for name, _ in rows] == sorted(names)
    total = sum(count for _, count in rows)
    for name, count in rows:
        share = names[name] / sum(names.values())
        assert count / total == pytest.approx(share, abs=share_margin(share, total)), name


@pytest.mark.parametrize("adapter, board, settings", [
    ("freertos", "mps2-an385", {"MPU_WORDS": 9}),
    ("freertos", "microbit", {"configUSE_TRACE_FACILITY": 0, "configMAX_TASK_NAME_LEN": 10}),
    ("freertos", "mps2-an505", {"configNUMBER_OF_CORES": 2}),
    ("threadx", "mps2-an385", {}),
], ids=str)
def test_each_task_has_its_true_share_though_blocks_are_reused(adapter, board, settings):
    profile(adapter, board, GENERATIONS=2, **settings)
    assert_true_shares(4, 2)
    # What main did before the scheduler started, while the kernel had a current task already.
    assert column(report())["minor"] > 30 and "minor" not in column(report("--task", "worker 0"))


@pytest.mark.parametrize("settings", [
    {"TASKS": 20, "TICKS": 420},
    # More than the cache holds, and more than a packed sample can number.
    {"TASKS": 100, "TICKS": 404, "GENERATIONS": 3, "configUSE_TRACE_FACILITY": 0},
], ids=str)
def test_any_number_of_tasks_have_a_row_each(settings):
    profile(**settings)
    assert_true_shares(settings["TASKS"], settings.get("GENERATIONS", 1))


def test_the_idle_task_counts_as_idle():
    profile(LAST_IS_IDLE=1)
    assert report()["idle"] == pytest.approx(shares(report("--by", "task"))["IDLE"])


def test_samples_with_no_frame_know_their_task():
    profile(DISPATCHER=1, TICKS=1000)
    assert_true_shares(4)


def test_a_task_that_changes_at_each_sample_costs_no_bytes():
    profile(TICK_HZ=10000, TICKS=10000)
    assert Path("saved").stat().st_size / report()["total"] < 4.6
    assert shares(report())["major"] > 0.9


@pytest.mark.parametrize("compiler, port", [
    ("arm-none-eabi-gcc -mcpu=cortex-m0", "cortex-m"),
    ("clang --target=riscv64", "riscv"),
], ids=["cortex-m0", "rv64"])
@pytest.mark.parametrize("adapter", ["freertos", "threadx"])
def test_an_adapter_calls_nothing_but_the_runtime(adapter, compiler, port):
    subprocess.run([*compiler.split(), "-std=c99", "-O2", "-ffreestanding", "-Wall", "-Wextra",
                    "-Wconversion", "-Wcast-align", "-Werror", "-DconfigUSE_TRACE_FACILITY=0",
                    f"-I{FIRMWARE}/adapters", f"-I{ROOT}/runtime/port/{port}", "-c",
                    ROOT / f"runtime/os/{adapter}.c"], check=True)
    needed = subprocess.check_output(["nm", "-uj", f"{adapter}.o"], text=True).split()
    assert [name for name in needed if not name.startswith("fwprof_")] == [
        {"freertos": "pxCurrentTCB", "threadx": "_tx_thread_current_ptr"}[adapter]]


def test_a_late_join_learns_every_name():
    elf = profile(TICKS=1000)
    frames = stream.parse(Path("saved").read_bytes())
    Path("late.bin").write_bytes(stream.join(frames[5:]))
    fwprof("import", elf, "late.bin")
    assert_true_shares(4)


@pytest.mark.parametrize("adapter", ["freertos", "threadx"])
def test_stacks_lead_to_each_tasks_entry(adapter):
    profile(adapter, STACK_BYTES=512, RATE=2000)
    assert_true_shares(4)
    assert shares(report("--task", "worker 1"), "total")["entry"] > 0.97


def test_a_kernel_that_idles_inside_its_switch_has_whole_stacks():
    profile("threadx", STACK_BYTES=512, RATE=2000, IDLES=1)
    totals = shares(report(), "total")
    assert totals["PendSV_Handler"] > 0.1 and totals.get("[cut short]", 0) < 0.01
