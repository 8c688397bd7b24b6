"""Packed stacks, sample by sample against a whole copy; then deep ones, damage and sleep."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support.boards import SIMULATED, TESTED_BOARDS, board_settings, qemu_command
from support.emulation import stacks
from support.fwprof import BUILD, FIXTURES, ROOT, build_firmware, fwprof, report, warnings
from support.workloads import duktape

# Memory far from both the code and the data.
FAR_MEMORY = {"mps2-an385": 0x01000000, "mps2-an505": 0x80000000, "virt-rv32": 0x84000000}
SMALL = ["-DDEPTH=4", "-DROOM=24", "-DCOPY_BYTES=1280"]


def stream_of(elf, board="mps2-an385"):
    """Runs the firmware to its end, and leaves its stream in fwprof.stream."""
    command = ["shift=5,sleep=off" if word == "shift=5" else word
               for word in qemu_command(board, elf, "file:uart.bin")]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    if not Path("fwprof.stream").exists():
        Path("uart.bin").rename("fwprof.stream")
    return Path("fwprof.stream").read_bytes()


def samples_in(elf, data):
    """Each sample's addresses as a line of text, and the number of samples lost."""
    Path("samples.bin").write_bytes(data)
    *samples, lost = subprocess.run([BUILD / "stream_samples", elf, "samples.bin"],
                                    capture_output=True, text=True, check=True).stdout.splitlines()
    return samples, int(lost)


def sent_twice(board):
    """The flags that go with stacks/whole_copy.c."""
    port = ROOT / "runtime" / "port" / board_settings(board)["port"]
    return [f"-I{ROOT}/runtime", f"-I{port}", "-Wl,--wrap=fwprof_stacks"]


def assert_pairs_are_equal(elf, board, least, whole=0.97):
    samples, lost = samples_in(elf, stream_of(elf, board))
    copied, packed = samples[::2], samples[1::2]
    assert lost == 0 and len(packed) >= least
    assert packed == copied
    assert sum(line.endswith("whole") for line in copied) >= whole * len(copied)
    assert len(set(copied)) > least / 2


def maze(board, *flags, twice=True, options=()):
    address = FAR_MEMORY.get(board)
    far = [f"-Wl,--section-start=.far={address:#x}", "-DFAR"] if address else []
    small = board == "microbit"
    memory = ["--memory", 6144 if small else 131072] if twice else []
    return build_firmware("stacks/maze.c", *["stacks/whole_copy.c"] * twice, board=board,
                          profile="stacks", options=["--rate", 5000, *memory, *options],
                          flags=[*sent_twice(board) * twice, *far, *SMALL * small, *flags])


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("board", [board for board in TESTED_BOARDS if board != SIMULATED])
def test_each_stack_equals_that_from_a_whole_copy(board, level):
    assert_pairs_are_equal(maze(board, level, "-DROUNDS=700" if level == "-O2" else "-DROUNDS=200"),
                           board, 100)


@pytest.mark.parametrize("board", ["versatilepb", "virt-a15"])
def test_the_same_with_thumb_code_on_classic_arm(board):
    assert_pairs_are_equal(maze(board, "-mthumb", "-DROUNDS=500"), board, 100)


@pytest.mark.parametrize("board, flags", [
    ("microbit", "-DTASKS=3"),
    ("mps2-an385", "-O2"),
    ("mps2-an385", "-O0 -DTASKS=5"),
    ("mps2-an385", "-DTASKS=7 -DTABLES_FOR=1024"),
    ("mps2-an385", "-DTASKS=5 -DFWPROF_PORTABLE"),
    ("mps2-an386", "-DTASKS=5"),
    ("mps2-an505", "-Os -DTASKS=5"),
])
def test_the_same_through_nested_exceptions_and_tasks(board, flags):
    elf = maze(board, "-DTRAPS", "-DROUNDS=900", *flags.split())
    assert_pairs_are_equal(elf, board, 100)
    fwprof("import", elf, "fwprof.stream")
    assert any("PendSV_Handler" in stack and "SVC_Handler" in stack and "trapping" in stack[:-3]
               for stack in stacks("profile.fwprof"))


def test_the_same_in_a_ring_that_wraps_under_downsampling():
    elf = build_firmware(
        "stacks/maze.c", "stacks/whole_copy.c", "stacks/slow_uart.c", profile="stacks",
        options=["--transport", "pull", "--memory", 8192],
        flags=[*sent_twice("mps2-an385"), *SMALL, "-DTASKS=3", "-DBYTES_PER_SECOND=90000",
               "-DROUNDS=60000"])
    data = stream_of(elf)
    samples, dropped_by_target = samples_in(elf, data)
    packed = samples[1::2]
    assert len(data) > 50 * 4096 and len(packed) > 500 and dropped_by_target > 0
    assert packed == samples[::2][:len(packed)]


def test_the_same_on_a_real_program():
    oracle = ROOT / "tests" / "firmware" / "stacks" / "whole_copy.c"
    elf = duktape(2, profile="stacks", options=["--rate", 5000, "--memory", 131072],
                  extra=[oracle], link_flags=sent_twice("mps2-an385"))
    assert_pairs_are_equal(elf, "mps2-an385", 1000)


@pytest.mark.slow
@pytest.mark.parametrize("board", ["microbit", "mps2-an385", "virt-rv32", "virt-rv64"])
def test_the_assembly_keeps_no_more_than_the_portable_c(board):
    sizes = []
    for flags in [[], ["-DFWPROF_PORTABLE"]]:
        elf = maze(board, "-DROUNDS=900", *flags, twice=False)
        data = stream_of(elf, board)
        sizes.append(len(data) / len(samples_in(elf, data)[0]))
    assert sizes[0] == pytest.approx(sizes[1], rel=0.15)


def dropped(data, at, _):
    return data[:at] + data[at + 1:]


def flipped(data, at, chance):
    return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1:]


def inserted(data, at, chance):
    return data[:at] + chance.randbytes(chance.randint(1, 9)) + data[at:]


def burst(data, at, chance):
    return data[:at] + data[at + chance.randint(1, 3000):]


@pytest.mark.parametrize("memory", [576, 4096], ids=["in parts", "roomy"])
@pytest.mark.parametrize("damage", [dropped, flipped, inserted, burst])
def test_damage_costs_samples_up_to_the_next_whole_one_and_no_stack_is_wrong(damage, memory):
    elf = maze("mps2-an385", "-DTRAPS", "-DTASKS=3", "-DROUNDS=8000", twice=False,
               options=["--memory", memory])
    data = stream_of(elf)
    truth, _ = samples_in(elf, data)
    assert len(truth) > 2000
    chance = random.Random(1)
    for _ in range(5):
        kept, lost = samples_in(elf, damage(data, chance.randrange(2000, len(data) - 9000), chance))
        assert 0 <= lost < 256 + 150 and len(kept) + lost == len(truth)
        before = next((i for i, line in enumerate(kept) if line != truth[i]), len(kept))
        assert kept[before:] == truth[before + lost:]


def test_a_late_join_starts_at_a_whole_sample():
    elf = maze("mps2-an385", "-DTRAPS", "-DTASKS=3", "-DROUNDS=8000", twice=False,
               options=["--memory", 4096])
    data = stream_of(elf)
    truth, _ = samples_in(elf, data)
    kept, lost = samples_in(elf, data[len(data) // 2:])
    assert lost == 0 and len(kept) > len(truth) / 3 and kept == truth[-len(kept):]


def deep(*flags):
    """The report of stacks/deep.c, whose wire is fast."""
    elf = build_firmware("stacks/deep.c", options=["--runtime"], flags=flags)
    Path("fwprof.stream").unlink(missing_ok=True)
    stream_of(elf)
    fwprof("import", elf, "fwprof.stream")
    return report()


def commonest_stack():
    return max(stacks("profile.fwprof").items(), key=lambda item: item[1])[0]


@pytest.mark.parametrize("transport, depth, level", [
    ("semihosting", 500, "-O0"), ("semihosting", 500, "-O2"), ("pull", 200, "-O2"),
    ("rtt", 120, "-O2"), ("pull", 60, "-O0")])
def test_deep_stacks_in_a_block_of_2_kb(transport, depth, level):
    result = deep(f"-DTRANSPORT=fwprof_{transport}", f"-DDEPTH={depth}", level)
    assert "short-stacks" not in warnings(result) and result["total"] > 100
    assert commonest_stack()[-depth - 3:] == ("main", *["descend"] * (depth + 1), "major")


def test_a_stack_that_does_not_fit_names_the_place_and_a_block_that_would_do():
    flags = ["-DTRANSPORT=fwprof_pull", "-DDEPTH=500", "-O0"]
    size = re.search(r"did not fit the runtime's memory.* end in descend: memory_size = (\d+)",
                     warnings(deep(*flags))["short-stacks"])[1]
    assert commonest_stack()[0] == "[cut short]" and int(size) < 32768
    assert "short-stacks" not in warnings(deep(*flags, f"-DMEMORY={size}"))


@pytest.mark.parametrize("transport", ["semihosting", "pull", "rtt"])
def test_a_shallow_stack_needs_a_small_block(transport):
    result = deep(f"-DTRANSPORT=fwprof_{transport}", "-DDEPTH=0", "-DMEMORY=640")
    assert result["total"] > 100 and commonest_stack()[-3:] == ("main", "descend", "major")


@pytest.mark.parametrize("board, least", [("mps2-an385", 32), ("virt-rv64", 160)])
def test_blocks_that_held_a_whole_copy_are_accepted(board, least):
    elf = build_firmware("stacks/blocks.c", board=board, options=["--runtime"],
                         flags=[f"-DLEAST_STACK_BYTES={least}"])
    subprocess.run(qemu_command(board, elf, "null"), stdin=subprocess.DEVNULL, check=True,
                   timeout=300)


def test_a_top_that_is_far_away_is_another_stacks():
    result = deep("-DTRANSPORT=fwprof_semihosting", "-DSTACK_TOP=0x30000000")
    assert re.search(r"no known top, and (\d+ of them )?end in descend: give stack_top",
                     warnings(result)["short-stacks"])


def test_a_sleeping_core_costs_little_more_than_a_word():
    result = deep("-DTRANSPORT=fwprof_semihosting", "-DDEPTH=10", "-DSLEEP", "-DMILLISECONDS=4000")
    assert commonest_stack()[-2:] == ("descend", "[sleep]") and "main" in commonest_stack()
    assert Path("fwprof.stream").stat().st_size / result["total"] < 6


def test_the_fixture_of_packed_stacks():
    fwprof("import", FIXTURES / "stream-v2-stacks.elf", FIXTURES / "stream-v2-stacks.bin")
    assert report()["total"] == 141 and "short-stacks" not in warnings(report())
    folded = {";".join(stack): weight for stack, weight in stacks("profile.fwprof").items()}
    assert folded == {line.split()[0]: int(line.split()[1]) for line in
                      (FIXTURES / "stream-v2-stacks.folded").read_text().splitlines()}
