"""The runtime on two cores at once, and both under `fwprof run`."""

import json
import struct
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import stream
from support.boards import TWO_CORE_BOARDS
from support.cores import SPLITS, TASKS, assert_tasks_move_between_cores, split
from support.emulation import exact, run, stacks
from support.events import timed
from support.fwprof import (FIRMWARE, FIXTURES, ROOT, build_firmware, column, fwprof, report,
                            shares, warnings)
from support.recording import tcp_server
from support.statistics import share_margin

ARM, RISCV = TWO_CORE_BOARDS


def assert_both_split(*capture):
    for core, expected in enumerate(SPLITS):
        weights = column(report(*capture, "--core", core))
        assert not set(weights) & set(SPLITS[1 - core]) and "[masked]" not in weights
        total = sum(weights[name] for name in expected)
        for name, share in expected.items():
            assert weights[name] / total == pytest.approx(share, abs=share_margin(share, total))


def frames_by_core(data):
    """From docs/internals/wire-format.md: each frame's core, and its bytes."""
    words, at = struct.unpack(f"<{len(data) // 4}I", data), 0
    while at < len(words):
        end = at + 2 + (words[at] >> 8 & 0xFF)
        [core] = [core for core in range(16)
                  if stream.check_of([*words[at:end], 0x66777072 + core]) == words[end]]
        yield core, data[4 * at:4 * end + 4]
        at = end + 1


@pytest.mark.parametrize("board, options", [(ARM, ()), (RISCV, ()), (ARM, ("--transport", "rtt"))],
                         ids=str)
def test_both_cores_read_true_in_the_time_that_they_took(board, options):
    elf = split(board, "-DROUNDS=500", profile="sample", options=options)
    run(elf, board=board)
    assert_both_split()
    result = report()
    assert not any(result["losses"].values()) and result["rate"] == 10000
    assert set(warnings(result)) <= {"shared-clock", "high-overhead"}
    assert result["seconds"] == pytest.approx(exact(elf, board=board)["seconds"], rel=0.06)


def test_a_duration_holds_for_each_core():
    run(split(ARM, "-DROUNDS=500", profile="sample"), "--duration", 0.1, board=ARM)
    result = report()
    assert result["seconds"] == pytest.approx(0.1, abs=0.002) and len(result["cores"]) == 2
    # Each core's timer stands for another share of the time, so their counts of samples differ.
    for core in 0, 1:
        assert report("--core", core, "--from", 0.099, "--to", 0.1)["total"] > 0


@pytest.mark.parametrize("board", TWO_CORE_BOARDS)
def test_exact_counts_of_two_cores(board):
    result = exact(split(board, "-DROUNDS=100"), board=board)
    assert list(warnings(result)) == ["shared-clock"]
    for core, expected in enumerate(SPLITS):
        own = report("exact.fwprof", "--core", core)
        assert own["idle"] is None and not set(column(own)) & set(SPLITS[1 - core])
        for name, share in expected.items():
            assert column(own)[name] == pytest.approx(share * 10**6, abs=300)
            assert column(result, "calls")[name] == 100
    # They ran side by side, so neither had long to wait.
    assert shares(result).get("board_join_core", 0) < 0.01
    exact(split(board, "-DROUNDS=100"), "--until", "second_ten:50", board=board)
    assert column(report("exact.fwprof"), "calls")["second_sixty"] == 50


def test_exact_follows_a_task_to_another_core():
    exact(build_firmware("cores/smp.c", board=ARM, flags=["-DTICKS=30"]), board=ARM)
    assert_tasks_move_between_cores("exact.fwprof")
    assert {stack[1:] for stack in stacks("exact.fwprof") if stack[-1].endswith("_work")} == {
        (f"{task}_task", f"{task}_work") for task in TASKS}


def test_freertos_smp_over_one_uart_at_two_rates():
    flags = [f"-I{FIRMWARE}/adapters", f"-I{ROOT}/runtime/port/cortex-m", "-DADAPTER",
             "-DconfigNUMBER_OF_CORES=2"]
    elf = build_firmware("cores/smp.c", ROOT / "runtime/os/freertos.c", board=ARM,
                         options=["--runtime"], flags=flags)
    run(elf, board=ARM)
    result = report()
    assert not any(result["losses"].values())
    assert_tasks_move_between_cores()
    first, second = (core["total"] / result["rate"] for core in result["cores"])
    assert first == pytest.approx(second, rel=0.1) and result["seconds"] < 0.35


def test_a_span_that_moves_to_another_core_keeps_its_true_length():
    elf = build_firmware("cores/smp.c", board=ARM, profile="trace", flags=["-DHOOK", "-DTICKS=150"],
                         options=["--no-interrupts", "--rate", 300])
    run(elf, board=ARM)
    assert not any(report()["losses"].values())
    result = json.loads(fwprof("latency", "--json").stdout)
    rows = {row["name"]: row for row in result["rows"]}
    assert sorted(name for name, row in rows.items() if row["kind"] == "task") == TASKS
    for task in TASKS:
        # A pass takes 1 ms alone, and twice that while QEMU runs the other core too. The task
        # waits for a third of the time.
        assert rows[f"{task} pass"]["count"] > 40
        assert rows[f"{task} pass"]["cpu"]["p50"] == pytest.approx(0.002, rel=0.1)
        assert rows[f"{task} pass"]["wall"]["mean"] == pytest.approx(0.003, rel=0.15)


@pytest.mark.parametrize("board, profile", [(ARM, "sample"), (RISCV, "sample"), (ARM, "trace")])
def test_a_core_that_starts_later_lies_later_in_the_timeline_in_each_run(board, profile):
    elf = build_firmware("cores/staggered.c", board=board, profile=profile)
    run(elf, "--save-stream", "saved", board=board)
    once = report()["seconds"]
    Path("twice").write_bytes(2 * Path("saved").read_bytes())
    fwprof("import", elf, "twice")
    drawn = json.loads(fwprof("timeline", "--by", "core", "--step", "5ms", "--json").stdout)
    runs = [part["start"] for part in drawn["slices"] if "core 1" in part["shares"]]
    assert once == pytest.approx(0.6, abs=0.02)
    assert report()["seconds"] == pytest.approx(2 * once, abs=0.01)
    assert min(runs) == pytest.approx(0.4, abs=0.015)
    assert min(time for time in runs if time > once + 0.02) == pytest.approx(once + 0.4, abs=0.015)


@pytest.mark.parametrize("board", TWO_CORE_BOARDS)
@pytest.mark.parametrize("joins_late", [False, True])
def test_events_of_two_cores_are_in_their_true_order(board, joins_late):
    elf = build_firmware("cores/staggered.c", board=board, profile="trace")
    run(elf, "--save-stream", "saved", board=board)
    frames = list(frames_by_core(Path("saved").read_bytes()))
    first_of_second = [core for core, _ in frames].index(1)
    if joins_late:
        Path("late").write_bytes(b"".join(frame for _, frame in frames[first_of_second + 1:]))
        fwprof("import", elf, "late")
    catches = sorted((time, event[2]) for time, event in timed().events if event[0] == "value")
    counts = [count for _, count in catches]
    assert len(counts) > 100 and counts == sorted(counts) and {0, 1} == {n % 2 for n in counts}
    assert joins_late or catches[0][0] == pytest.approx(0.4, abs=0.002)


def test_a_wire_for_each_core_and_damage_on_a_shared_one():
    elf = split(ARM, "-DROUNDS=500", profile="sample")
    run(elf, "--save-stream", "saved", board=ARM)
    whole = report()
    frames = list(frames_by_core(Path("saved").read_bytes()))
    wires = [b"".join(frame for core, frame in frames if core == wanted) for wanted in (0, 1)]

    def record(*wires, **keywords):
        with ExitStack() as stack:
            addresses = [stack.enter_context(tcp_server(lambda client, data=data:
                                                        client.sendall(data))) for data in wires]
            return fwprof("record", elf, "--core=all", *(f"--tcp={each}" for each in addresses),
                          **keywords)

    record(*wires)
    assert column(report()) == column(whole) and report()["cores"] == whole["cores"]
    assert "two streams say that they are core 1" in record(wires[1], wires[1], status=1).stderr

    hit = [index for index, (core, _) in enumerate(frames) if core == 1][2]
    frames[hit] = 1, frames[hit][1][:40] + b"\x55" + frames[hit][1][41:]
    Path("damaged").write_bytes(b"".join(frame for _, frame in frames))
    fwprof("import", elf, "damaged")
    assert warnings(report())["damaged-stream"].startswith("on core 1: ")
    assert report()["cores"][0]["total"] == whole["cores"][0]["total"]
    assert report()["total"] + report()["losses"]["dropped_samples"] == whole["total"]


def test_two_programs_at_the_same_addresses_on_two_wires():
    """Each has the ordinary runtime of one core, and says its number in .core."""
    elves = [build_firmware(source, profile="sample") for source in
             ("sampling/split.c", "two_callers.c")]
    alone, wires = [], []
    for core, elf in enumerate(elves):
        run(elf, "--save-stream", "saved")
        alone.append(column(report()))
        frames = stream.parse(Path("saved").read_bytes())
        for frame in frames:
            frame.payload[0] |= core << 16 if frame.kind == stream.HEADER else 0
        wires.append(stream.join(frames))
    with tcp_server(lambda client: client.sendall(wires[0])) as first, \
            tcp_server(lambda client: client.sendall(wires[1])) as second:
        fwprof("record", elves[0], "--tcp", first, "--tcp", second, f"--core-elf=1={elves[1]}")
    assert [column(report("--core", core)) for core in (0, 1)] == alone
    function = max(alone[1], key=alone[1].get)
    assert "two_callers.c" in fwprof("annotate", function, "--core", 1).stdout
    fwprof("export", "-o", "both.pprof")


def test_the_fixture_of_two_cores_reads_as_it_always_did():
    fwprof("import", FIXTURES / "stream-v2-cores.elf", FIXTURES / "stream-v2-cores.bin")
    assert [core["total"] for core in report()["cores"]] == [131, 128]
    assert column(report("--core", 0))["first_sixty"] == 74
    assert column(report("--core", 1))["second_sixty"] == 79


def test_what_several_cores_cannot_share_is_refused():
    elf = build_firmware("cores/refusals.c", board=RISCV, options=["--runtime"])
    run(elf, "--exact", "--flat", "--timeout", 60, board=RISCV)
