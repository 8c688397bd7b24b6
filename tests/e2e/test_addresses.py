"""Lists of PCs, in the forms that scripts and debuggers write."""

import json
import os
import random
import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from support.fwprof import column, fwprof, report, warnings
from support.image import symbol_address
from support.process import output_of
from support.sim import Chip, OpenOcd, workload

# A line for each sample, of its address `a` and its index `i`.
LOGS = {
    "a month and a day": "12/25 10:00:{s:02} {a:#x}",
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
    "openocd reg": "pc (/32): {a:#010x}",
    "openocd halt": "[cpu] halted due to debug-request\n"
                    "xPSR: 0x21000000 pc: {a:#010x} msp: 0x20004000",
    "openocd mdw": "0xe000101c: {a:08x} ",
    "j-link mem32": "E000101C = {a:08X} ",
    "j-link regs": "PC = {a:08X}, CycleCnt = {t:08X}\nR0 = 08000200, R1 = 00000003",
    "gdb x": "=> {a:#x} <f+4>:\tbx\tlr",
    "pyocd": "pc: {a:#010x} ({a})",
    "padded decimal": "{a:010}",
    "sign": "${a:08X}",
    "quoted": '"{a:#x}",',
    "sentence": "Stopped at {a:#x}.",
    "hash index": "#{i} {a:#x}",
    "index last": "{a:#x} {i}",
    "iso time": "2024-01-02T12:00:{s:02}.{i:03}Z {a:#x}",
    "syslog": "01/02/2024 12:00:{s:02} INFO:root:pc={a:#x}",
    "zephyr log": "[00:00:{s:02}.{i:03},000] <inf> app: pc {a:#x}",
    "esp log": "I ({t}) prof: PC {a:#x}",
    "with a unit": "{t}us {a:08x}",
    "hexadecimal time": "{u:#010x} {a:#010x}",
    "with a task": "task={k} pc={a:#x}",
    "a constant core": "0 {t} {a:#x}",
    "tuples": "({t}, {a})",
    "with a stack pointer": "{a:#x} sp=0x2000{k}000",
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
    "a label and a bare count": ("", "PC {a:#x}: {n}"),
    "a unit": ("", "addr {a:#x} {n} samples"),
    "a unit first": ("", "{n} hits at {a:08x}"),
    "padded counts": ("", "{a:#x} {n:06}"),
    "floats": ("", "{a:#x},{n}.0"),
    "times": ("", "{a:#x} x{n}"),
    "times first": ("", "{n}x {a:#x}"),
    "brackets": ("", "{a:#x} ({n})"),
    "angle brackets": ("", "{a:#x} <{n}>"),
    "an arrow": ("", "{a:#x} -> {n}"),
    "no space": ("", "{a:08x}:{n}"),
    "an equals sign": ("", "{a:#x}={n}"),
    "an array": ("", "hist[{a:#x}] = {n};"),
    "a name between": ("", "{a:#x} adc1 {n}"),
    "a name and a line": ("", "{n} {a:#x} f+0x12 at src/adc.c:12"),
    "a bar": ("", "{a:#x} {n} |****"),
    "ranked": ("", "{i}. {a:#x} {n}"),
    "pretty json": ("{\n", '  "{a:#x}": {n},'),
    "json lines": ("", '{{"count": {n}, "address": {a}}}'),
    "yaml": ("samples:\n", "  - {{pc: {a:#x}, hits: {n}}}"),
    "markdown": ("| Program Counter | Sample Count | % |\n|---|---|---|\n", "| {a:#x} | {n} | 3 |"),
    "aligned": ("  Hits  Address   Line\n  ----  -------   ----\n", "{n:6} {a:08x} {i}"),
    "headings of two words": ("Hit Count   PC Address\n", "{n:9}   {a:#x}"),
    "two addresses": ("Return address,PC,Samples\n", "0x8000{i:03},{a:#x},{n}"),
    "spreadsheet errors": ("share,pc,count\n", "#DIV/0!,{a},{n}"),
    "a size": ("address,size,hit_count\n", "{a:#x},{i},{n}"),
    "commas in names": ("pc,count,name\n", "{a:#x},{n},f(int, int)"),
    "a foreign header": ("Adresse;Anzahl\n", "{a:#x};{n}"),
    "r": ('"","pc","n"\n', '"{i}",{a},{n}'),
    "a title like a header": ("PC samples\n", "{n} {a:#x}"),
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
    text = "".join(LOGS[form].format(a=a, odd=a | 1, i=i, s=i % 60, t=1000 + 37 * i,
                                     u=0x30000000 + 77 * i, k=i * i % 5) + "\n"
                   for i, a in enumerate(samples()))
    assert imported(text) == Counter(samples())
    assert set(warnings(report())) <= ({"skipped-lines"} if "\n" in LOGS[form] else set())


@pytest.mark.parametrize("form", HISTOGRAMS)
def test_a_line_for_each_address(form):
    title, line = HISTOGRAMS[form]
    counts = Counter(samples())
    rows = [line.format(a=a, n=n, i=i) for i, (a, n) in enumerate(counts.items(), 1)]
    assert imported(title + "\n".join(rows)) == counts
    assert not warnings(report())


@pytest.mark.parametrize("header",
                         ["Cycle Count,PC", "Sample,PC", "time_us;pc", "t\tpc", "Zeit,Ort"])
def test_a_column_that_only_rises_is_a_time(header):
    separator = re.search("[,;\t]", header)[0]
    rows = [f"{i * i}{separator}{a:#x}" for i, a in enumerate(samples())]
    assert imported("\n".join([header, *rows])) == Counter(samples())
    assert not warnings(report())


def test_pairs_on_one_line():
    counts = Counter(samples())
    for text in [str(counts.most_common()), json.dumps(list(counts.items()), separators=",:"),
                 json.dumps([{"pc": hex(a), "count": n} for a, n in counts.items()])]:
        assert imported(text) == counts and not warnings(report())


def test_a_debuggers_dump_of_a_buffer_of_pcs():
    rows = [f"{0x20000000 + 4 * at:#x} <pcs+{4 * at}>:\t" + "\t".join(
        f"{a:#010x}" for a in samples()[:1199][at:at + 4]) for at in range(0, 1200, 4)]
    assert imported("\n".join(rows)) == Counter(samples()[:1199])


# A line for each sample or each address; the code of a warning or the words of a refusal; and the
# columns that settle it.
DOUBTS = [
    ("log", "{k} {a:#x}", "whether one is a count", "task,pc"),
    ("log", "{a:#x} {a:#x}", "which is the PC", "pc,lr"),
    ("log", "{a:#x} 0x8000060 0x8000070", "several-on-a-line", "pc"),
    ("log", "{a:#x} 0x8000060 0x8000070 {k}", "which is the PC", "pc"),
    ("log", "{a:#x} 0.{k}5", "no-count-column", "pc,duration"),
    ("log", "{a:#x} 0x2000{k}000", "no-count-column", "pc,sp"),
    ("log", "pc={a:#x} cost={k}", "no-count-column", "pc"),
    ("log", "pc={a:#x} {k}", "no-count-column", "pc"),
    ("log", "n={i} pc={a:#x}", "only rises", "index,pc"),
    ("log", "{a:#x}\n{k}1", "too small for addresses", None),
    ("log", "0000000000000002\n{a:016x}\n0000000008000061", "too small for addresses", None),
    ("counts", "{a:#x} {n} {k}", "which is the count", "pc,count"),
    ("counts", "{a:#x} samples={n} hits={k}", "which is the count", "pc,count,-"),
    ("counts", "{a:#x} 1,{n:03}", "no-count-column|unused-column|rising-count|which is", None),
    ("counts", "{a:#x} 1.{n:03}", "no-count-column", None),
    ("counts", "{a:#x} {n}.5k", "no-count-column", None),
    ("counts", "{a:#x} {n}%", "no-count-column", None),
    ("counts", "{a:#x} {n}/1200", "no-count-column", None),
    ("counts", "{a:#x} self={n} total=1{k}00", "which is the count", "pc,count,-"),
    ("counts", "{n:7} #0  {a:#010x} in f ()", "no-count-column", "count,frame,pc"),
    ("counts", "{a:#x} {n:#x}", "no-count-column", None),
    ("counts", "{a:#x} cycles={n}", "no-count-column", "pc,count"),
    ("counts", "{a:#x} delay: {n}", "no-count-column", "pc,count"),
    ("counts", "{a:#x},{a:#x},{n}", "which is the PC", "pc,end,count"),
    ("counts", "12.5,f 3,{a},{n},{k}", "which is the count", "share,name,pc,count,core"),
    ("counts", "pc: {a:#x}\ncount: {n}", "skipped-lines", None),
    ("sorted", "{n} {a:#x}", "rising-count", "count,pc"),
]


@pytest.mark.parametrize("kind, line, loud, columns", DOUBTS, ids=[row[1] for row in DOUBTS])
def test_a_number_that_is_not_accounted_for_is_never_passed_over(kind, line, loud, columns):
    counts = Counter(samples())
    rows = {"log": [(a, 1) for a in samples()], "counts": counts.items(),
            "sorted": counts.most_common()[::-1]}[kind]
    text = "\n".join(line.format(a=a, n=n, i=i, k=i * i % 5) for i, (a, n) in enumerate(rows))
    Path("pcs.txt").write_text(text)
    result = fwprof("import", workload(), "pcs.txt", "--format", "addresses", status=None)
    assert re.search(loud, result.stderr if result.returncode else " ".join(warnings(report())))
    if columns:
        assert imported(text, "--columns", columns) == counts and not warnings(report())


def test_counts_that_only_some_lines_have_or_that_change_form():
    imported("0x8000050\n0x8000052\n0x8000054 x12\n0x8000050\n")
    assert "line 3 has more numbers" in warnings(report())["unused-column"]
    os.remove("profile.fwprof")
    for last in ["0x8000056 1,234", "0x8000056 1 234", "0x8000056 1.2k", "0x8000056"]:
        assert "line 4: the count is missing" in refusal(
            f"0x8000050 7\n0x8000052 3\n0x8000054 5\n{last}")
    assert "line 3: the count" in refusal("pc=134217808 n=5\n" * 2 + "n=3 pc=134217810\n")
    assert "line 3: the count" in refusal("pc,count\n0x8000050,5\n0x8000052,1,234\n")
    assert "which is the PC" in refusal(str({hex(a): n for a, n in Counter(samples()).items()}))


def test_tables_that_follow_each_other_are_said_to_be_added():
    assert imported("pc,count\n0x8000050,7\n0x8000052,3\n" * 2) == {0x8000050: 14, 0x8000052: 6}
    assert "added up" in warnings(report())["skipped-lines"]
    assert imported("0x8000050 hits=7\n0x8000052 hits=3\n\n" * 2) == {0x8000050: 14, 0x8000052: 6}
    assert "added up" in warnings(report())["repeated-addresses"]


def test_self_and_total_are_not_taken_for_each_other():
    assert "which is the count" in refusal("pc,self,total\n0x8000050,7,9\n0x8000052,3,12\n")


def test_an_address_that_a_spreadsheet_has_rounded_is_left_out_loudly():
    assert imported("134217808\n1.34218E+08\n134217810\n") == {0x8000050: 1, 0x8000052: 1}
    assert "skipped-lines" in warnings(report())


def test_stacks_without_depths_are_not_taken_for_samples_in_silence():
    listing = output_of("arm-none-eabi-objdump", "-d", workload())
    returns = [int(at, 16) + 5 for at in re.findall(r"^ *(\w+):.*\tbl\t", listing, re.M)]
    imported("".join(f"{samples()[0]:#x}\n{returns[0]:#x}\n{returns[1]:#x}\n\n" for _ in range(20)))
    assert "return-addresses" in warnings(report())


@pytest.mark.parametrize("title, line", [
    ("", "{n:7} {a:08x}"), ("Run 2\n", "{a:#x} {n}"), ("address hits\n", "{a:x} {n}"),
    ("12 addresses\n", "pc={a:x} count={n}")])
def test_small_numbers_are_code_too_where_that_starts_at_0(title, line):
    counts = {a - 0x8000000: n for a, n in Counter(samples()).items()}
    rows = [line.format(a=a, n=n) for a, n in counts.items()]
    assert imported(title + "\n".join([*rows, "Took 90 ms"]), elf=workload(flash=0)) == counts


@pytest.mark.parametrize("columns", ["count", "pc,pc", "pc,count,count", "", "pcs,count"])
def test_columns_must_name_one_pc(columns):
    assert "--columns takes" in fwprof("import", workload(), "-", "--columns", columns,
                                       status=2).stderr


def test_other_numbers_are_no_list():
    Path("weather.csv").write_text(
        "day,pressure\n" + "".join(f"{i},{990 + i % 7}\n" for i in range(50)))
    assert "cannot tell the format" in fwprof("import", workload(), "weather.csv", status=1).stderr


def test_many_on_a_line():
    rows = [samples()[start:start + 4] for start in range(0, 1200, 4)]
    for text in [str(samples()), str([hex(a) for a in samples()]),
                 "\n".join(" ".join(f"{a:08x}" for a in row) for row in rows)]:
        assert imported(text) == Counter(samples())
    assert list(warnings(report())) == ["several-on-a-line"]
    assert imported(text, "--columns", "pcs") == Counter(samples()) and not warnings(report())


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
