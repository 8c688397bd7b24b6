"""Routines that a compiler calls in its own way keep their callers, by every method."""

import re
from dataclasses import dataclass

import pytest

from e2e.test_unwind_steps import trace
from support.calls import edges
from support.emulation import exact, run, stacks
from support.fwprof import FIRMWARE, build_firmware, cached, digest, report
from support.image import address_of, functions, unwind
from support.process import output_of

SOURCE = FIRMWARE / "millicode.c"
CALLS = {("main", "many"): 1, ("many", "some"): 1, ("many", "leaf"): 6, ("some", "few"): 1,
         ("some", "leaf"): 1, ("some", "other_leaf"): 1, ("few", "leaf"): 1}
OWN = {name for pair in CALLS for name in pair}
MILLICODE = re.compile(r"__riscv_(save|restore)_|OUTLINED_FUNCTION|_(save|rest)gpr_")
CLANG_RISCV = "--target=riscv32-unknown-elf", "-march=rv32imac", "-mno-relax"
CLANG_ARM = "--target=arm-none-eabi", "-mcpu=cortex-m3", "-fshort-enums"


@dataclass
class Build:
    board: str
    flags: tuple
    by_clang: bool = False

    def __call__(self, rounds, profile="none", *options):
        flags = [*self.flags, f"-DROUNDS={rounds}"]
        if not self.by_clang:
            return build_firmware(SOURCE, board=self.board, profile=profile, options=options,
                                  flags=flags)
        code = cached("millicode.o", digest(SOURCE, *flags), lambda path: output_of(
            "clang", *flags, "-gdwarf-4", "-c", SOURCE, "-o", path))
        return build_firmware(code, board=self.board, profile=profile, options=options)


BY_GCC = {
    "rv32": Build("virt-rv32", ("-Os", "-msave-restore")),
    "rv64": Build("virt-rv64", ("-Os", "-msave-restore")),
    "powerpc": Build("ppce500", ("-Os", "-mno-multiple")),
}
BUILDS = BY_GCC | {
    "rv32-outlined": Build("virt-rv32", (*CLANG_RISCV, "-Oz", "-mllvm",
                                         "-enable-machine-outliner=always"), True),
    "thumb-outlined": Build("mps2-an385", (*CLANG_ARM, "-Oz"), True),
}
every_build = pytest.mark.parametrize("build", BUILDS.values(), ids=BUILDS)


def is_true(stack):
    """Whether it leads from main through calls that the program makes."""
    own = [name for name in stack if name in OWN]
    return own[:1] == ["main"] and all(pair in CALLS for pair in zip(own, own[1:]))


def in_millicode(found):
    return {stack: weight for stack, weight in found.items() if MILLICODE.match(stack[-1])}


@every_build
def test_a_halted_core_is_unwound_truly_at_every_instruction(build):
    elf = build(1)
    routines = [code for name, code in functions(elf).items() if MILLICODE.match(name)]
    stops, truths = trace(build.board, elf)
    assert sum(any(truth[0] in code for code in routines) for truth in truths) >= 10
    for (_, found), truth in zip(unwind(elf, stops), truths):
        assert list(map(hex, found[:len(truth)])) == list(map(hex, truth))


@pytest.mark.parametrize("name", ["rv32", "rv32-outlined"])
@pytest.mark.parametrize("t0", [None, 0, 0x1234])
def test_without_its_return_address_a_stack_in_millicode_never_passes_as_whole(name, t0):
    build = BUILDS[name]
    elf = build(1)
    routines = [code for name, code in functions(elf).items()
                if MILLICODE.match(name) and "restore" not in name]
    stops = [stop for stop in trace(build.board, elf)[0]
             if any(stop[0]["pc"] in code for code in routines)]
    for registers, _ in stops:
        del registers["t0"]
        registers |= {} if t0 is None else {"t0": t0}
    for top in 0, address_of(elf, "board_stack_top"):
        assert len(stops) >= 10 and "complete" not in {end for end, _ in unwind(elf, stops, top)}


@every_build
def test_timer_stacks(build):
    run(build(10000, "stacks", "--rate", 4000), board=build.board)
    found = stacks("profile.fwprof")
    assert sum(in_millicode(found).values()) > 30
    assert {stack: weight for stack, weight in found.items()
            if not is_true(stack) and "board_start" not in stack[-3:]} == {}
    assert not [stack for stack in found if "[cut short]" in stack]


@every_build
def test_exact_stacks_and_calls(build):
    exact(build(10), board=build.board)
    found = stacks("exact.fwprof")
    assert in_millicode(found)
    assert [stack for stack in found if OWN & set(stack) and not is_true(stack)] == []
    # What saves or is outlined is called; what restores is jumped to, and replaces its function.
    called = [stack for stack in in_millicode(found) if "rest" not in stack[-1]]
    assert [stack for stack in called
            if not is_true(stack) and stack[-2] not in ("board_start", "exit")] == []
    assert [stack for stack in found if any(map(MILLICODE.match, stack[:-1]))
            and stack[-1] in OWN] == []
    calls = edges(report("--calls", "exact.fwprof"))
    assert {pair: calls.get(pair) for pair in CALLS} == {
        pair: 10 * count for pair, count in CALLS.items()}


@pytest.mark.parametrize("profile", ["calls", "counted", "timed"])
@pytest.mark.parametrize("build", BY_GCC.values(), ids=BY_GCC)
def test_counted_and_timed_calls(build, profile):
    run(build(10, profile), board=build.board)
    calls = {pair: count for pair, count in edges(report("--calls")).items() if pair[0] in OWN}
    assert calls == {pair: 10 * count for pair, count in CALLS.items()} | {("main", "finished"): 1}
