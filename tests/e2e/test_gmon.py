"""gmon.out both ways, against real gprof and against files laid out as other programs do."""

import contextlib
import os
import random
import re
import signal
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.capture_file import ASLEEP, MASKED, Capture
from support.consumers import gprof, gprof_text
from support.emulation import fwprof_in_background
from support.fwprof import cached, column, digest, fwprof, report, wait_until, warnings
from support.process import output_of
from support.sim import Chip, OpenOcd, assert_workload_shares, workload

SIZE = 64
LONG_NAME = "_ZN3app4tree" + "I3box" * 40 + "Ii" + "E" * 41 + "6insertEv"
FLASH = ["first", "second", "third", LONG_NAME, "last_in_flash"]


@dataclass(frozen=True)
class Target:
    tools: str
    order: str
    pointer: str
    flash: int
    ram: int
    thumb: bool = False

    def at(self, name, offset=0):
        return (self.flash + SIZE * FLASH.index(name) if name in FLASH else self.ram) + offset

    def elf(self, end_symbol=True):
        """The functions of FLASH, and far above them `in_ram`, each of SIZE bytes."""
        def function(name):
            return (f".globl {name}\n.type {name},%function\n{'.thumb_func' * self.thumb}\n"
                    f"{name}: .space {SIZE}\n.size {name},{SIZE}\n")

        source = (".cpu cortex-m3\n" * self.thumb + ".text\n" + "".join(map(function, FLASH))
                  + '.section .fast,"ax"\n' + function("in_ram") + function("end") * end_symbol)

        def make(path):
            subprocess.run([f"{self.tools}-as", "-o", f"{path}.o"], input=source.encode(),
                           check=True)
            subprocess.run([f"{self.tools}-ld", "-n", "-e", "first", f"-Ttext={self.flash:#x}",
                            f"--section-start=.fast={self.ram:#x}", "-o", path, f"{path}.o"],
                           check=True)

        return cached("functions.elf", digest(self, source), make)

    def capture(self, **metadata):
        return Capture(big_endian=self.order == ">", address_size=struct.calcsize(self.pointer),
                       **{"rate": 1, **metadata})

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("P", self.pointer), *values)

    def gnu(self, *records):
        return b"gmon" + self.pack("I12x", 1) + b"".join(records)

    def histogram(self, low, high, bins, rate=100):
        return self.pack(f"BPPII15sc{len(bins)}H", 0, low, high, len(bins), rate, b"seconds", b"s",
                         *bins)

    def arc(self, caller, callee, count):
        return self.pack("BPPI", 1, caller | self.thumb, callee | self.thumb, count)

    def bsd(self, low, high, bins, arcs):
        size = len(self.pack("PP24x", 0, 0)) + 2 * len(bins)
        return (self.pack("PPIII12s", low, high, size, 0x51879, 100, b"junk" * 3)
                + self.pack(f"{len(bins)}H", *bins)
                + b"".join(self.pack("PPP", *arc) for arc in arcs))

    def histograms_in(self, path):
        """The low and high address of each."""
        data, at, found = Path(path).read_bytes(), 20, []
        while at < len(data) and data[at] == 0:
            low, high, bins = struct.unpack_from(self.order + 2 * self.pointer + "I", data, at + 1)
            found.append((low, high))
            at += len(self.histogram(0, 0, [])) + 2 * bins
        return found


ARM = Target("arm-none-eabi", "<", "I", 0x08000000, 0x20000000, thumb=True)
TARGETS = {
    "arm": ARM,
    "arm-at-0": Target("arm-none-eabi", "<", "I", 0, 0x20000000, thumb=True),
    "powerpc": Target("powerpc-linux-gnu", ">", "I", 0x100000, 0x20000000),
    "mips": Target("mips-linux-gnu", ">", "I", 0x80100000, 0xa0200000),
    "rv64": Target("riscv64-unknown-elf", "<", "Q", 0x80000000, 0x1234500000000),
}
every_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


def export(capture, *options):
    fwprof("export", capture.save("source.fwprof"), "--format", "gmon", "-o", "gmon.out", *options)
    return "gmon.out"


def imported(target, data, *options):
    Path("input.out").write_bytes(data)
    fwprof("import", target.elf(), "input.out", *options)
    return report()


@every_target
def test_gprof_reads_exact_counts_in_flash_and_ram(target):
    counts = {"first": 1, "second": 65536, "last_in_flash": 300, "in_ram": 3_000_000_000}
    capture = target.capture()
    for name, count in counts.items():
        capture.sample([target.at(name, 0 if name == "first" else SIZE - 2)], count)
    capture.call(target.at("first", SIZE - 1), target.at("second"), 2**32 + 5)
    capture.call(target.at("second", 7), target.at("in_ram"), 3)
    calls = {"second": 2**32 + 5, "in_ram": 3}

    assert gprof(target.elf(), export(capture)) == (counts, calls)
    assert re.search(r"4294967301/4294967301 +first",
                     gprof_text("--brief", "--graph", target.elf(), "gmon.out"))
    result = imported(target, Path("gmon.out").read_bytes())
    assert (column(result), column(result, "calls")) == (
        counts, {**dict.fromkeys(counts, 0), **calls})


@every_target
def test_histograms_are_sorted_and_sparse(target):
    capture = target.capture()
    for name in ["in_ram", "last_in_flash", "first"]:
        capture.sample([target.at(name, 4)], 7)
    assert target.histograms_in(export(capture)) == [
        (target.at(name, 4), target.at(name, 6)) for name in ["first", "last_in_flash", "in_ram"]]


@every_target
def test_random_profiles_come_back_the_same(target):
    chance = random.Random(1)
    for rate in [0, 0.37, 2.5, 87.3, 9999.7]:
        capture = target.capture(rate=rate, unit=chance.choice(["samples", "instructions"]))
        for _ in range(100):
            capture.sample([target.at(chance.choice([*FLASH, "in_ram"]), 2 * chance.randrange(32))],
                           int(2 ** chance.uniform(0, 21)))
        capture.sample([], 5).sample([], 70000, flags=ASLEEP)
        capture.sample([target.flash], 9, flags=MASKED)
        imported(target, Path(export(capture)).read_bytes())
        before, after = (report(*files, "--by", "address") for files in (["source.fwprof"], []))
        assert column(after) == column(before)
        assert (after["unit"], after["seconds"]) == (before["unit"], before["seconds"])


def test_a_fractional_rate_keeps_its_time():
    capture = ARM.capture(rate=2.5).sample([ARM.at("first")], 25)
    assert gprof(ARM.elf(), export(capture))[0] == {"first": 10}


def test_sleep_and_late_samples_are_no_functions_time():
    capture = ARM.capture().sample([ARM.at("first")], 20)
    capture.sample([ARM.at("second")], 50, flags=ASLEEP)
    capture.sample([ARM.at("third")], 30, flags=MASKED)
    assert gprof(ARM.elf(), export(capture))[0] == {"first": 20}
    assert re.search(r"20\.00 .* first", gprof_text("-b", "-p", ARM.elf(), "gmon.out"))


def test_the_highest_function_keeps_its_samples():
    export(ARM.capture().sample([ARM.at("in_ram", SIZE - 2)], 900).sample([ARM.at("first")], 100))
    fwprof("import", ARM.elf(end_symbol=False), "gmon.out")
    assert column(report()) == {"in_ram": 900, "first": 100}


def test_a_long_template_name_stays_whole():
    name = output_of("c++filt", LONG_NAME).strip()
    assert len(name) > 200 and "<" in name
    export(ARM.capture().sample([ARM.at(LONG_NAME)], 3))
    assert gprof(ARM.elf(), "gmon.out")[0] == {name: 3}
    assert column(imported(ARM, Path("gmon.out").read_bytes())) == {name: 3}


@pytest.mark.parametrize("rate", [0, 1000])
def test_calls_without_samples_show_no_time(rate):
    export(ARM.capture(rate=rate).call(ARM.at("first", 5), ARM.at("second"), 12))
    assert gprof(ARM.elf(), "gmon.out") == ({}, {"second": 12})
    assert not re.search("nan|inf", gprof_text("--brief", ARM.elf(), "gmon.out"))
    result = imported(ARM, Path("gmon.out").read_bytes())
    assert (result["total"], column(result, "calls")["second"]) == (0, 12)


def test_a_range_keeps_each_samples_worth():
    capture = ARM.capture(rate=10)
    for name in FLASH:
        capture.sample([ARM.at(name)], 30)
    export(capture, "--range", ARM.at("second"), ARM.at("third"))
    assert gprof(ARM.elf(), "gmon.out")[0] == {"second": 3}


def test_counts_too_large_for_the_format_are_refused():
    ARM.capture().sample([ARM.flash], 2**62).save()
    assert "pprof" in fwprof("export", "-o", "gmon.out", status=1).stderr
    assert not Path("gmon.out").exists()


@every_target
@pytest.mark.parametrize("form", ["gnu", "bsd"])
def test_import_agrees_with_gprof(target, form):
    chance = random.Random(2)
    low, high = target.flash, target.at("third", SIZE)
    bins = [chance.randrange(0, 60000, 100) for _ in range((high - low) // 4)]
    arcs = [(target.at("first", 8), target.at("second", 4), 11),
            (target.at("third", 8), target.at("second", 4), 2**31)]
    data = target.bsd(low, high, bins, arcs) if form == "bsd" else target.gnu(
        target.histogram(low, high, bins), *(target.arc(*arc) for arc in arcs))
    result = imported(target, data)
    seconds, calls = gprof(target.elf(), "input.out")
    assert column(result) == {name: round(100 * value) for name, value in seconds.items()}
    assert column(result, "calls")["second"] == calls["second"] == 2**31 + 11
    assert (result["method"], result["seconds"]) == ("gmon", sum(bins) / 100)


def test_import_of_what_glibc_writes():
    Path("host.c").write_text("""
        __attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }
        __attribute__((noinline)) void middle(void) { for (int i = 0; i < 7; i++) leaf(); }
        int main(void) { for (int i = 0; i < 1000; i++) middle(); }""")
    subprocess.run(["gcc", "-O1", "-g", "-pg", "-no-pie", "host.c", "-o", "host"], check=True)
    subprocess.run(["./host"], check=True)
    fwprof("import", "host", "gmon.out")
    calls = column(report(), "calls")
    assert (calls["main"], calls["middle"], calls["leaf"]) == (0, 1000, 7000)


def test_import_of_what_openocd_writes():
    with Chip(workload("ALL_IN_FLASH")) as chip, OpenOcd(chip) as server:
        server.tcl(f"profile 600 {Path('gmon.out').resolve()}")
    fwprof("import", chip.elf, "gmon.out")
    assert_workload_shares(report())


def test_a_call_that_ends_a_function_belongs_to_it():
    result = imported(ARM, ARM.gnu(ARM.arc(ARM.at("second"), ARM.at("third"), 4)))
    assert column(result, "calls") == {"first": 0, "third": 4}


def test_an_end_address_that_is_one_short_or_one_past_the_last_pc():
    bins = [0] * 16 * len(FLASH)
    bins[16], bins[-16] = 5, 6
    imported(ARM, ARM.gnu(ARM.histogram(ARM.flash, ARM.at("last_in_flash", SIZE - 1), bins)))
    assert column(report("--by", "address")) == {hex(ARM.at("second")): 5,
                                                 hex(ARM.at("last_in_flash")): 6}

    pcs = [ARM.at("first"), ARM.at("second"), ARM.at("last_in_flash")]
    span = pcs[-1] + 1 - pcs[0]
    bins = [0] * (span // 2)
    for pc in pcs:
        bins[(pc - pcs[0]) * len(bins) // span] += 1
    imported(ARM, ARM.gnu(ARM.histogram(pcs[0], pcs[-1] + 1, bins)))
    assert column(report("--by", "address")) == {hex(pc): 1 for pc in pcs}


def test_coarse_and_full_bins_are_shared_out_and_warned_of():
    result = imported(ARM, ARM.gnu(ARM.histogram(ARM.at("first", 48), ARM.at("third", 48),
                                                 [1000, 65535])))
    assert column(result) == {"first": 250, "second": 750 + 16384, "third": 49151}
    assert "64 bytes" in warnings(result)["coarse-bins"] and "full-bins" in warnings(result)


def test_a_wide_bin_is_shared_exactly():
    low = ARM.flash - 3072 + 2 * SIZE + 16
    result = imported(ARM, ARM.gnu(ARM.histogram(low, low + 3072, [900])))
    assert column(result) == {"first": 400, "second": 400, "third": 100}
    result = imported(ARM, ARM.gnu(ARM.histogram(0, 2**31, [700])))
    assert set(column(result).values()) == {100} and len(column(result)) == len(FLASH) + 2


@pytest.mark.parametrize("width, size", [(4, 189), (4, 192), (8, 186), (16, 178), (32, 162)])
def test_ecos_bins_are_a_power_of_two_wide(width, size):
    bins = [0] * -(-size // width)
    for offset, count in [(SIZE - 2, 100), (SIZE, 200), (2 * SIZE - 2, 400), (2 * SIZE, 800)]:
        bins[offset // width] += count
    result = imported(ARM, ARM.gnu(ARM.histogram(ARM.flash, ARM.flash + size - 1, bins)))
    assert column(result) == {"first": 100, "second": 600, "third": 800}


@pytest.mark.parametrize("padding", [0, 4, 8, 12])
def test_glibc_bins_have_the_scale_that_it_gave_to_profil(padding):
    """The program counts one sample at each end of `last`, just as profil() would have."""
    Path("host.c").write_text(r"""
        #include <stddef.h>
        #include <unistd.h>
        extern char last[];
        int __profil(unsigned short *bins, size_t size, size_t low, unsigned scale) {
            for (size_t pc = (size_t)last; bins && pc < (size_t)last + 16; pc += 14)
                bins[(pc - low) / 2 * scale / 65536] += 1000;
            return 0;
        }
        __asm__(".pushsection .fini; .space PADDING; .popsection");
        int main(void) { extern void _mcleanup(void); _mcleanup(); _exit(0); }""".replace(
            "PADDING", str(padding)))
    Path("last.s").write_text("".join(
        f".globl {name}\n.type {name},%function\n.balign 16\n{name}: .space {size}\n"
        f".size {name},{size}\n" for name, size in [("before", 4096), ("last", 16), ("after", 16)]))
    output_of("gcc", "-O1", "-pg", "-static", "-Wl,-z,muldefs,-z,noexecstack",
              "host.c", "last.s", "-o", "host")
    output_of("./host")
    fwprof("import", "host", "gmon.out")
    assert {name: count for name, count in column(report()).items() if count} == {"last": 2000}


def test_basic_block_counts_are_stepped_over():
    result = imported(ARM, ARM.gnu(ARM.pack("BIPP", 2, 1, ARM.flash, 9),
                                   ARM.histogram(ARM.flash, ARM.flash + 2, [3])))
    assert column(result) == {"first": 3} and "block-counts" in warnings(result)


GOOD = ARM.gnu(ARM.histogram(ARM.flash, ARM.flash + 4, [1, 2]))


@pytest.mark.parametrize("data, cause", [
    (GOOD[:10], "ends in the middle of its header"),
    (GOOD[:-1], "ends in the middle of a histogram"),
    (GOOD + b"\1\0", "ends in the middle of an arc"),
    (GOOD + b"\7", "unknown kind"),
    (ARM.gnu(ARM.histogram(8, 4, [1])), "ends before it starts"),
    (ARM.gnu(ARM.pack("BPPII16x", 0, 0, 2**31, 2**32 - 1, 100)), "ends in the middle"),
    (TARGETS["powerpc"].gnu(), "not from a 32-bit little-endian program"),
    (TARGETS["rv64"].bsd(0, 2, [1], []), "not from a 32-bit little-endian program"),
    (ARM.gnu(), "holds no samples and no calls"),
    (b"some text", "is not a gmon.out"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_explained_and_harms_nothing(data, cause):
    Path("input.out").write_bytes(data)
    Path("profile.fwprof").write_text("earlier")
    message = fwprof("import", ARM.elf(), "input.out", "--format", "gmon", status=1).stderr
    assert "input.out" in message and cause in message
    assert sorted(path.name for path in Path().iterdir()) == ["input.out", "profile.fwprof"]
    assert Path("profile.fwprof").read_text() == "earlier"


def test_import_reads_standard_input_and_takes_a_rate():
    Path("input.out").write_bytes(GOOD)
    with subprocess.Popen(["cat", "input.out"], stdout=subprocess.PIPE) as source:
        fwprof("import", ARM.elf(), "-", "--rate", 2, stdin=source.stdout)
    assert (report()["total"], report()["seconds"]) == (3, 1.5)


def test_an_interrupted_import_keeps_what_it_has_and_says_so():
    with fwprof_in_background("import", ARM.elf(), "-", stdin=subprocess.PIPE) as importer:
        def feed_until(condition):
            with contextlib.suppress(BrokenPipeError):
                os.write(importer.stdin.fileno(), GOOD[len(ARM.gnu()):] * 2000)
            return condition()

        os.write(importer.stdin.fileno(), ARM.gnu())
        wait_until(lambda: feed_until(Path("profile.fwprof").exists), "the first flush")
        importer.send_signal(signal.SIGINT)
        wait_until(lambda: feed_until(lambda: importer.poll() is not None), "the import to end")
    assert importer.returncode == 0
    assert column(report())["first"] > 0 and "import-stopped" in warnings(report())


def test_import_explains_files_given_by_mistake():
    Capture().sample(["main"], 1).save("old.fwprof")
    Path("empty").touch()
    Path("packed").write_bytes(b"\x1f\x8b\x08\x00")
    for path, cause in [("old.fwprof", "capture file already"), (ARM.elf(), "is an ELF file"),
                        ("empty", "is empty"), ("packed", "compressed"), ("absent", "cannot open"),
                        (".", "directory")]:
        assert cause in fwprof("import", ARM.elf(), path, status=1).stderr
    assert "both the input and the output" in fwprof(
        "import", ARM.elf(), "packed", "-o", "packed", status=2).stderr
