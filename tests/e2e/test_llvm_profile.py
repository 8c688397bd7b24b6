"""`export --format llvm-profile`, as llvm-profdata and Clang read it."""

import re
import shutil
from pathlib import Path

import pytest

from support.emulation import exact, run
from support.fwprof import FIRMWARE, build_firmware, cached, digest, fwprof
from support.process import output_of
from support.workloads import CLANG, duktape, duktape_by_clang, ledger

SOURCE = FIRMWARE / "advice" / "branches.c"
ROUNDS = 80000
COMPILE = [*CLANG, "-O2", "-fdebug-info-for-profiling", f"-DROUNDS={ROUNDS}", SOURCE]


def program(profile="none", *options):
    built = cached("branches.o", digest(*COMPILE),
                   lambda path: output_of(*COMPILE, "-c", "-o", path))
    return build_firmware(built, profile=profile, options=options, flags=["-Wl,-z,noexecstack"])


def export(capture):
    """Gives fwprof's warnings. llvm-profdata must read the file, and find it worth the same."""
    said = fwprof("export", capture, "--format", "llvm-profile", "-o", "app.prof").stderr
    output_of("llvm-profdata", "merge", "--sample", "--text", "app.prof", "-o", "again.prof",
              quiet=True)
    assert sorted(Path("again.prof").read_text().split()) == sorted(
        Path("app.prof").read_text().split())
    return said


def offset_of(text, function):
    lines = SOURCE.read_text().splitlines()
    first, wanted = (next(number for number, line in enumerate(lines) if part in line)
                     for part in (f" {function}(", text))
    return wanted - first


def branch_odds():
    """Of each branch that Clang weighs by the profile, the likelier way's chance."""
    code = output_of(*COMPILE, "-fprofile-sample-use=app.prof", "-S", "-emit-llvm", "-o", "-",
                     quiet=True)
    weights = re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)', code)
    return [max(int(one), int(other)) / (int(one) + int(other)) for one, other in weights]


def test_exact_counts_reach_each_inlined_copy_and_each_branch_of_a_line():
    exact(program())
    assert "warning" not in export("exact.fwprof")
    text = Path("app.prof").read_text()
    assert re.search(rf"^next:\d+:{ROUNDS}$", text, re.M) and "\nnever:" not in text
    assert re.search(rf"^ {offset_of('next(state)', 'scan')}: {ROUNDS} next:{ROUNDS}$", text, re.M)

    def counts_of_copy(mark):
        copy = re.search(rf"^ {offset_of(mark, 'scan')}(?:\.\d+)?: classify:\d+\n((?:  .*\n)+)",
                         text, re.M)[1]
        line = offset_of("one line", "classify")
        return {int(count) for count in re.findall(rf"^  {line}(?:\.\d+)?: (\d+)", copy, re.M)}

    assert counts_of_copy("every time") == {ROUNDS, ROUNDS // 8, ROUNDS * 7 // 8}
    assert counts_of_copy("a quarter") == {ROUNDS // 4}
    odds = branch_odds()
    assert pytest.approx(7 / 8, abs=0.001) in odds and pytest.approx(3 / 4, abs=0.001) in odds


def test_samples_give_clang_the_same_odds():
    run(program("sample", "--rate", 100000))
    export("profile.fwprof")
    odds = branch_odds()
    assert pytest.approx(7 / 8, abs=0.06) in odds and pytest.approx(3 / 4, abs=0.06) in odds


def test_timed_calls_tell_the_hot_functions_and_gcc_s_build_gets_a_warning():
    run(build_firmware("advice/branches.c", profile="timed", flags=["-DROUNDS=500"]))
    assert "-fdebug-info-for-profiling" in export("profile.fwprof")
    assert re.search(r"^classify:[1-9]", Path("app.prof").read_text(), re.M)


def test_cpp_has_its_linkage_names():
    exact(ledger(), "--flat")
    export("exact.fwprof")
    assert re.search(r"^_ZN6ledger\w+:[1-9]\d*:\d+$", Path("app.prof").read_text(), re.M)


def test_it_needs_the_elf_and_its_lines():
    shutil.copy(program(), "app.elf")
    exact("app.elf", "--flat")
    Path("app.elf").rename("moved.elf")
    assert "give it with --elf" in fwprof("export", "exact.fwprof", "-o", "a.afdo", status=1).stderr
    fwprof("export", "exact.fwprof", "--elf", "moved.elf", "-o", "a.afdo")
    output_of("arm-none-eabi-strip", "-g", "moved.elf")
    assert "build with -g" in fwprof("export", "exact.fwprof", "--elf", "moved.elf", "-o", "b.afdo",
                                     status=1).stderr
    assert not Path("b.afdo").exists()


@pytest.mark.slow
def test_duktape_gains_six_percent_in_no_more_code():
    plain = duktape_by_clang()
    run(duktape(86, profile="sample", engine=plain))
    export("profile.fwprof")
    guided = duktape_by_clang(f"-fprofile-sample-use={Path('app.prof').resolve()}",
                              "-fprofile-sample-accurate")
    before, after = (exact(duktape(86, engine=engine), "--flat")["total"]
                     for engine in (plain, guided))
    assert after < 0.94 * before
    sizes = [int(output_of("size", engine).split()[6]) for engine in (plain, guided)]
    assert sizes[1] <= sizes[0]
