"""Counting calls on the target, and its histogram."""

import math
import re
import statistics
import subprocess
from pathlib import Path

import pytest

from support.boards import run_alone
from support.calls import HOOKS, build_scenario, console_of, counts, edges, read_dump
from support.consumers import gprof
from support.emulation import exact, fwprof_in_background, run
from support.fwprof import (FIRMWARE, ROOT, build_firmware, cached, column, digest, fwprof, report,
                            shares, target_code_digest, wait_until, warnings)
from support.process import output_of
from support.workloads import duktape

PLAIN, COLLIDING, FULL_COUNTER, INTERRUPTED, CLEARED, OVERFLOWING, ROOMY = range(1, 8)
VARIANTS = {
    "pg": ("mps2-an385", "pg"),
    "pg-portable": ("mps2-an385", "pg", "-DFWPROF_PORTABLE"),
    "pg-m0": ("microbit", "pg"),
    "pg-fpu": ("mps2-an386", "pg"),
    "hooks": ("mps2-an385", "counted"),
    "hooks-m0": ("microbit", "counted"),
}


class Counted:
    def __init__(self, board, *how):
        self.board, self.elf = board, build_scenario("counted", *how, board=board)

    def dump(self, number):
        return read_dump(self.elf, number, self.board)


# The variants with assembly of their own for finding a slot, and the portable C.
lookups = pytest.mark.parametrize("counted", ["pg", "hooks", "pg-m0"], indirect=True)


@pytest.fixture(params=VARIANTS)
def counted(request):
    return Counted(*VARIANTS[request.param])


def test_counts_are_exact_and_arguments_are_kept(counted):
    result = counted.dump(PLAIN)
    assert counts(result) == {"plain": 1, "arguments": 3, "leaf": 1000}
    assert edges(result)["plain", "leaf"] == 1000


def check_interrupted(counted, number):
    printed = re.search(r"interrupts: (\d+) (\d+) (\d+)", console_of(counted.elf, counted.board))
    ticks, nested, unmaskable = map(int, printed.groups())
    assert ticks > 500 and nested > 100 and (unmaskable > 500 or counted.board == "microbit")
    found = counts(counted.dump(number))
    assert found["shared"] == found["leaf"] == 20000 + ticks + nested + unmaskable
    assert (found["SysTick_Handler"], found["PendSV_Handler"]) == (ticks, nested)


def test_no_count_is_lost_to_nested_interrupts_or_an_nmi(counted):
    check_interrupted(counted, INTERRUPTED)


def test_timed_hooks_lose_none_either():
    check_interrupted(Counted("mps2-an385", "timed"), 1)
    said = warnings(report())
    assert set(said) == {"overhead-subtracted", "untimed-calls", "unknown-code"}
    assert "NMI" in said["untimed-calls"] and "being timed" in said["unknown-code"]


@lookups
def test_a_full_counter_goes_on_in_another_slot(counted):
    assert counts(counted.dump(FULL_COUNTER)) == {"leaf": 2**32 + 5}


@lookups
def test_pairs_with_one_hash_are_counted_apart(counted):
    result = counted.dump(COLLIDING)
    assert sorted(edges(result).values()) == [5, 7]


def test_the_firmware_can_clear():
    assert counts(Counted(*VARIANTS["pg"]).dump(CLEARED)) == {"leaf": 1}


@lookups
def test_a_full_table_counts_what_it_drops_and_names_a_size_that_does(counted):
    result = counted.dump(OVERFLOWING)
    assert 0 < result["losses"]["dropped_calls"] == 65 - sum(counts(result).values())
    size = int(re.search(r"overflowed.*give it (\d+) bytes", warnings(result)["dropped-calls"])[1])
    assert 65 * 12 * 2 <= size <= 8192  # Twice the slots of the 65 pairs, at least.
    assert counts(counted.dump(ROOMY)) == {"many_sites": 1, "leaf": 64}


def test_calls_without_samples_have_blank_times():
    result = Counted(*VARIANTS["pg"]).dump(PLAIN)
    assert (result["total"], result["seconds"]) == (0, None)
    for view in ([], ["--calls"]):
        text = fwprof("report", *view).stdout
        assert "1,000" in text and not re.search(r"\b(inf|nan)\b", text)


def test_assembly_and_portable_c_fill_the_tables_alike():
    def slots(variant):
        text = console_of(Counted(*VARIANTS[variant]).elf)
        return [line for line in text.split("ffffff02")[ROOMY - 1].splitlines()[3:-1]]

    assert len(slots("pg")) > 20 and slots("pg") == slots("pg-portable")


def whole_project(compiler, cpu, hooks):
    runtime = ROOT / "runtime"
    sources = [FIRMWARE / "calls" / "startup.c",
               *(path for folder in ("core", "port/cortex-m")
                 for path in sorted((runtime / folder).glob("*.[cS]")))]
    flags = [f"-mcpu={cpu}", "-mthumb", "-O1", "-g", "-ffreestanding", "-ffunction-sections",
             "-fdata-sections", f"-I{runtime / 'include'}", f"-I{runtime / 'port/cortex-m'}"]
    if compiler == "clang":
        flags.append("--target=arm-none-eabi")
    flags += ["-Xclang", "-pg", "-meabi", "gnu"] if (compiler, hooks) == ("clang", "pg") else [
        *HOOKS[hooks]]

    def make(elf):
        subprocess.run([compiler, *flags, "-c", *sources], cwd=elf.parent, check=True)
        subprocess.run(["arm-none-eabi-ld", "-T", sources[0].with_suffix(".ld"), "--gc-sections",
                        "-z", "noexecstack", *sorted(elf.parent.glob("*.o")), "-o", elf],
                       check=True)

    key = digest(target_code_digest(), sources[0], sources[0].with_suffix(".ld"), compiler, *flags)
    return cached("startup.elf", key, make)


@pytest.mark.parametrize("compiler, cpu, hooks", [
    ("arm-none-eabi-gcc", "cortex-m3", "pg"), ("arm-none-eabi-gcc", "cortex-m3", "timed"),
    ("arm-none-eabi-gcc", "cortex-m0", "counted"), ("clang", "cortex-m0", "pg"),
    ("clang", "cortex-m3", "pg"), ("clang", "cortex-m0", "timed")])
def test_everything_may_be_instrumented_from_reset_on(compiler, cpu, hooks):
    found = counts(read_dump(whole_project(compiler, cpu, hooks), 1))
    assert found == {"work": 100, "clear_byte": 1}


def built_by_clang_for_riscv(*flags):
    Path("app.c").write_text("""
        volatile int sink;
        __attribute__((noinline)) int leaf(int n) { sink += n; return sink & 1; }
        __attribute__((noinline)) int work(int calls)
        {
            int sum = 0;
            for (volatile int i = 1; i <= calls; i++)
                sum += leaf(4 * i);
            return sum + 1;
        }
        int main(void) { sink = work(CALLS); return 0; }""")
    output_of("clang", "--target=riscv32-unknown-elf", "-march=rv32imac", "-mno-relax", "-O2",
              "-gdwarf-4", *flags, "-c", "app.c")
    run(build_firmware(Path("app.o").resolve(), board="virt-rv32", profile="calls"),
        board="virt-rv32")
    return report("--calls")


@pytest.mark.parametrize("calls", [40, 40000])
def test_a_pg_that_passes_no_call_site_is_named_and_its_remedy_works(calls):
    result = built_by_clang_for_riscv("-Xclang", "-pg", f"-DCALLS={calls}")
    said = warnings(result)
    assert "Clang" in said["no-call-sites"] and edges(result) == {}
    assert sum(counts(result).values()) + result["losses"]["dropped_calls"] == calls + 2
    assert "give it" not in said.get("dropped-calls", "")
    remedy = re.search(r"-finstrument\S+", said["no-call-sites"])[0]
    result = built_by_clang_for_riscv(remedy, f"-DCALLS={calls}")
    assert edges(result)["work", "leaf"] == calls and "no-call-sites" not in warnings(result)


def test_duktape_counts_equal_its_entries_here_and_in_gprof():
    elf = duktape(profile="calls")
    run(elf)
    result = report("--calls")
    assert result["losses"]["dropped_calls"] == 0 and result["total"] > 1000
    found, entries = counts(result), counts(exact(elf))
    assert len(found) > 200
    assert found == {name: entries[name] for name in found}
    assert {name for name in entries if name.startswith("duk")} <= set(found)

    fwprof("export", "--format", "gmon", "-o", "gmon.out")
    _, in_gprof = gprof(elf, "gmon.out")
    # gprof leaves out a function's calls of itself, and gives a clone's to the function before it.
    own = {caller: count for (caller, callee), count in edges(result).items() if caller == callee}
    symbols = subprocess.check_output(["arm-none-eabi-nm", "-n", elf], text=True).split()[2::3]
    unclear = {name.split(".")[0] for before, after in zip(symbols, symbols[1:])
               for name in (before, after) if "." in after}
    compared = set(found) - unclear
    assert len(compared) > 150
    assert ({name: in_gprof[name] + own.get(name, 0) for name in compared}
            == {name: found[name] for name in compared})


@pytest.mark.parametrize("board, options", [("microbit", []),
                                            ("mps2-an385", ["--transport", "uart"])])
def test_tables_go_out_over_a_transport(board, options):
    elf = build_firmware("conformance/workload.c", board=board, profile="calls", options=options)
    run(elf, board=board)
    found, entries = counts(report()), counts(exact(elf, board=board))
    assert len(found) > 4 and found == {name: entries[name] for name in found}


@pytest.mark.parametrize("profile", ["calls", "timed"])
def test_each_flush_of_the_tables_is_in_the_file_before_the_capture_ends(profile):
    elf = build_firmware("calls/flushing.c", profile=profile)
    with fwprof_in_background("run", elf, "--machine", "mps2-an385"):
        wait_until(lambda: Path("profile.fwprof").exists() and counts(report()).get("work") == 50,
                   "the last flush")
        early = report()
    run(elf, "--duration", 0.05)
    assert counts(report())["work"] == 50 and early["seconds"] > 0
    assert profile == "calls" or column(report()) == column(early)


def test_tables_that_were_never_sent_are_explained():
    run(build_firmware("calls/flushing.c", profile="calls", flags=["-DFLUSHES=0"]),
        "--duration", 0.05)
    assert "fwprof_flush" in warnings(report("--calls"))["no-calls"]


def test_a_sampling_build_links_no_tables():
    elf = build_firmware("conformance/workload.c", profile="sample")
    symbols = subprocess.check_output(["arm-none-eabi-nm", elf], text=True)
    assert not re.search(r"fwprof_(root|tables|timed)|mcount|cyg_profile", symbols)
    assert run_alone("mps2-an385", elf)[0] == 0


class TestHistogram:
    SHARES = {"wide": 0.30, "less_wide": 0.20, "late": 0.35, "later": 0.15}
    TINY_RUNS = 16

    def dump(self, number):
        elf = build_scenario("histogram", "none", f"-DTINY_RUNS={self.TINY_RUNS}")
        return read_dump(elf, number)

    def test_addresses_are_exact_while_they_fit(self):
        result = self.dump(2)
        assert "histogram-full" not in warnings(result)
        assert result["seconds"] == pytest.approx(15e6 * 32e-9, rel=0.01)
        assert shares(result)["late"] == pytest.approx(0.7, abs=0.01)
        addresses = column(report("--by", "address"))
        assert len([name for name, count in addresses.items() if count > 10]) == 4

    def errors(self, number):
        """Each function's error as a share, and the one that the report states."""
        result = self.dump(number)
        found = shares(result)
        stated = re.search(r"off by ([\d.]+) points", warnings(result)["histogram-full"])
        return ({name: found.get(name, 0) - share for name, share in self.SHARES.items()},
                float(stated[1]) / 100)

    def test_large_code_and_late_hot_code_keep_their_shares(self):
        errors, stated = self.errors(1)
        for name, error in errors.items():
            assert abs(error) <= min(0.01 if "late" in name else 0.04, 2 * stated)

    def test_a_tiny_block_is_noisy_but_unbiased(self):
        runs = [self.errors(number) for number in range(3, 3 + self.TINY_RUNS)]
        for errors, stated in runs:
            assert max(map(abs, errors.values())) <= min(0.2, 2 * stated)
            assert max(abs(errors["late"]), abs(errors["later"])) <= 0.02
        # 17 bins are left for half of the time. Each falls to `wide` with a chance of 0.6.
        deviation = 0.5 * math.sqrt(0.6 * 0.4 / 17)
        for name in "wide", "less_wide":
            drawn = [errors[name] for errors, _ in runs]
            assert abs(statistics.mean(drawn)) <= 3.5 * deviation / math.sqrt(self.TINY_RUNS)
            assert statistics.stdev(drawn) <= 1.6 * deviation
