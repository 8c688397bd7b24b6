"""Lists of PCs, in the forms that scripts and debuggers write."""

import random
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from support.fwprof import column, fwprof, report, warnings
from support.image import symbol_address
from support.sim import Chip, OpenOcd, workload

# A line for each sample, of its address `a` and its index `i`.
LOGS = {
    "plain": "{a:#010x}",
    "bare": "{a:08x}",
    "unpadded upper case": "{a:X}",
    "decimal": "{a}",
    "thumb bit": "{odd:#x}",
    "python 2": "{a:#x}L",
    "assembler": "{a:08X}h",
    "rust": "0x{a:09_x}",
    "commented": "  {a:#x}  # sample {i}",
    "labelled": "sample {i}: PC={a:08X} LR=08000123",
    "pc with a colon": "pc:{a:08x}",
    "timed": "12:00:{s:02}.{i:03} {a:#x}",
    "seconds": "[{i}.000250] {a:08x}",
    "indexed": "{i}: {a:#x}",
    "microseconds": "{t},{a:#x}",
    "with a name": "{a:#x} adc1 src/adc.c:12",
    "bare, with a name": "{a:x} delay",
    "json lines": '{{"t": {t}, "pc": {a}}}',
    "gdb print": "Program received signal SIGINT.\n14\t  x = 1;\n"
                 "${i} = (void (*)()) {a:#x} <f<0x20>+4>",
    "gdb info registers": "pc             {a:#x}           {a:#x} <delay+4>",
    "gdb backtrace": "#0  {a:#010x} in f (n=0x10) at a.c:3\n#1  0x08000101 in main () at a.c:9",
    "openocd reg": "pc (/32): {a:#010x}",
    "openocd halt": "[cpu] halted due to debug-request\n"
                    "xPSR: 0x21000000 pc: {a:#010x} msp: 0x20004000",
    "openocd mdw": "0xe000101c: {a:08x} ",
    "j-link mem32": "E000101C = {a:08X} ",
}
# A title, then a line for each address `a` with its count `n`.
HISTOGRAMS = {
    "uniq -c": ("", "{n:7} {a:#x}"),
    "bare uniq -c": ("", "{n:7} {a:08x}"),
    "count last": ("PC samples of 2024-01-02\n\n", "{a:#x}: {n}"),
    "decimal pairs": ("", "{a} {n}"),
    "csv": ("count,name,pc\n", '{n},"f(1, 2)",{a:#x}'),
    "semicolons": ("Run 3\nAddress;Share;Samples\n", "{a:08X};12,5;{n}"),
    "tabs": ("# pc\ttask\thits\n", "{a}\t7\t{n}"),
    "pandas": (",pc,count\n", "#N/A,{a}.0,{n}.0"),
    "numpy": ("", "{a:.18e} {n:.18e}"),
    "labels": ("", "pc={a:#x} count={n}"),
    "with shares": ("", "12.5% {n} {a:#x}"),
}


@cache
def samples():
    places = [symbol_address(workload(), name) + offset for name in ("sixty", "thirty", "ten")
              for offset in (0, 2, 4, 6)]
    return random.Random(1).choices(places, weights=range(1, 13), k=1200)


def imported(text, *options, elf=None, encoding="utf-8"):
    Path("pcs.txt").write_bytes(text.encode(encoding))
    fwprof("import", elf or workload(), "pcs.txt", *options)
    result = report("--by", "address")
    assert result["method"] == "addresses"
    return {int(name, 16): count for name, count in column(result).items()}


def refusal(text, elf=None):
    Path("pcs.txt").write_text(text)
    result = fwprof("import", elf or workload(), "pcs.txt", "--format", "addresses", status=1)
    assert not Path("profile.fwprof").exists()
    return result.stderr


@pytest.mark.parametrize("form", LOGS)
def test_a_line_for_each_sample(form):
    text = "".join(LOGS[form].format(a=a, odd=a | 1, i=i, s=i % 60, t=1000 + 37 * i) + "\n"
                   for i, a in enumerate(samples()))
    assert imported(text) == Counter(samples())


@pytest.mark.parametrize("form", HISTOGRAMS)
def test_a_line_for_each_address(form):
    title, line = HISTOGRAMS[form]
    counts = Counter(samples())
    assert imported(title + "\n".join(line.format(a=a, n=n) for a, n in counts.items())) == counts


def test_many_on_a_line():
    rows = [samples()[start:start + 4] for start in range(0, 1200, 4)]
    for text in [str(samples()), str([hex(a) for a in samples()]),
                 "\n".join(" ".join(f"{a:08x}" for a in row) for row in rows)]:
        assert imported(text) == Counter(samples())


@pytest.mark.parametrize("encoding, end", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"),
                                           ("utf-8", "\r")])
def test_however_it_was_saved(encoding, end):
    lines = ["1200 PC samples from board 2", "", *(f"0X{a:X}" for a in samples()), "", ""]
    assert imported(end.join(lines), encoding=encoding) == Counter(samples())
    assert "skipped-lines" not in warnings(report())


def test_what_real_gdb_and_openocd_print():
    with Chip(workload()) as chip, OpenOcd(chip) as openocd:
        assert sum(imported("".join(openocd.tcl("mdw 0xe000101c") for _ in range(9))).values()) == 9
        commands = [f"target extended-remote {openocd.gdb_address}", *["stepi", "print $pc"] * 7]
        text = subprocess.run(["gdb-multiarch", "-nx", "-batch", chip.elf,
                               *(word for line in commands for word in ("-ex", line))],
                              capture_output=True, text=True).stdout
    assert sum(imported(text, "--format", "addresses").values()) == 7
    assert "[unknown]" not in column(report())


def test_what_is_no_address_is_counted_and_explained():
    assert imported("0x8000050\n0xffffffff\n0\nread failed\n0x8000050\n") == {0x8000050: 2}
    assert "2 samples were 0 or all ones" in warnings(report())["invalid-reads"]
    assert "first on line 4" in warnings(report())["skipped-lines"]


def test_lines_of_another_form_at_the_start_are_not_dropped_in_silence():
    imported("0x8000050\n0x8000052\n" + "PC=0x8000050\n" * 20)
    assert "2 of the lines" in warnings(report())["skipped-lines"]


def test_counts_under_an_unknown_name_are_not_dropped_in_silence():
    assert imported("pc,Anzahl\n0x8000050,7\n0x8000052,9\n") == {0x8000050: 1, 0x8000052: 1}
    assert 'name it "count"' in warnings(report())["no-count-column"]


def test_huge_counts_are_exact():
    assert imported("pc,count\n0x8000050,70000000000\n") == {0x8000050: 70_000_000_000}


@pytest.mark.parametrize("text, message", [
    ("hello\n", "holds no addresses"),
    ("0xffffffff\n0x0\n", "is 0 or all ones"),
    ("0x8000050\n0x108000050\n", "line 2: 0x108000050 is too large"),
    ("0x8000050\n0x1" + "0" * 20, "line 2: the address has more than 64 bits"),
    ('pc,count\n0x8000050,5\n0x8000052,"1,234"\n', "line 3: the count is missing"),
    ("pc,count\n0x8000050,5\n0x8000050,6\n0x8000052,-4\n", "line 4: the count is missing"),
    ("pc,count\n0x8000050,12.5\n", "line 2: the count is missing"),
    ("0x8000050 0x8000060\n" * 5, "not clear which is the PC; name the columns"),
    ("0x8000050 3\n0x8000050 1\n0x8000052 2\n", "not clear whether one is a count"),
    ("0x8000050 " * 7000, "line 1: longer than"),
], ids=range(10))
def test_doubtful_input_is_refused_by_line(text, message):
    assert message in refusal(text)


def test_digits_that_fit_either_base_are_refused():
    assert "line 1: 80 is in the firmware's code both as decimal and as hexadecimal" in \
        refusal("80\n82\n", workload(flash=0))
