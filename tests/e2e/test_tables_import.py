"""Importing tables from files. The writers here follow docs/internals/tables-format.md alone."""

import random
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from e2e.test_faults import fail_each_allocation
from support.calls import counts, edges
from support.fwprof import FIXTURES, build_firmware, column, fwprof, report, warnings

ELF = FIXTURES / "tables-v1.elf"
LOG = (FIXTURES / "tables-v1.log").read_text()
TIMED_DUMP, COUNTED_DUMP = re.findall(r".*?ffffff02,.*?;\n", LOG, re.S)
COUNTED = {"plain": 1, "small": 40, "inlined": 20, "varied": 20, "tiny": 20}
TIMED = {"first_task": 1, "second_task": 1, "job": 20, "yield": 20, "pick": 20}


def imported(content, *options, elf=ELF):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    fwprof("import", elf, "input", *options)
    return report("--calls")


def refusal(content, *options, elf=ELF):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    message = fwprof("import", elf, "input", *options, status=1).stderr
    assert not Path("profile.fwprof").exists()
    return message


def functions(elf):
    listing = subprocess.check_output(["readelf", "-sW", elf], text=True)
    rows = [line.split() for line in listing.splitlines() if " FUNC " in line]
    starts = Counter(row[1] for row in rows)
    return {row[-1]: int(row[1], 16) & ~1 for row in rows
            if int(row[2], 0) >= 12 and starts[row[1]] == 1 and "." not in row[-1]}


def check(words, value):
    for word in words:
        value = (value ^ word) * 0x9e3779b1 % 2**32
        value = (value ^ value >> 15) * 0x9e3779b1 % 2**32
        value ^= value >> 13
    return value


def block(arcs, bins, order="<", field="I", version=1):
    tables = b"".join(struct.pack(order + field * len(slot), *slot) for slot in [*arcs, *bins])
    size = 96 + len(tables)
    return struct.pack(order + "9I", 0xf7b1e5f5, version | struct.calcsize(field) << 8, size, size,
                       0, len(arcs), len(bins), 1000000, 1000) + bytes(60) + tables


def console(memory, order):
    words = struct.unpack(f"{order}{len(memory) // 4}I", memory)
    records = [[at << 8 | len(words[at:at + 12]), *words[at:at + 12]]
               for at in range(0, len(words), 12)]
    records.append([0xffffff02, len(records), check(sum(records, []), 0)])
    return "".join(f"fwprof1:{','.join(f'{word:x}' for word in record)},"
                   f"{check(record, 0x66777072):x};\n" for record in records)


def test_the_fixtures_read_as_they_did():
    for result in imported(TIMED_DUMP), imported((FIXTURES / "tables-v1.bin").read_bytes()):
        assert (result["unit"], counts(result)) == ("ticks", TIMED)
        assert column(result, "total")["second_task"] == pytest.approx(114000 * 0.8, rel=0.01)
    result = imported(COUNTED_DUMP)
    assert (result["unit"], counts(result)) == ("samples", COUNTED) and result["total"] > 20


def test_the_fixture_of_version_2_reads_as_it_did():
    elf, log = FIXTURES / "tables-v2.elf", (FIXTURES / "tables-v2.log").read_text()
    result = imported(log, "--dump", 1, elf=elf)
    assert counts(result)["SysTick_Handler"] == 10
    assert column(report("--by", "context")) == pytest.approx(
        {"thread": 64000, "SVCall": 64000, "SysTick": 40000, "NMI": 24000}, rel=0.02)
    assert counts(imported(log, "--dump", 2, elf=elf)) == TIMED
    tasks = column(report("--by", "task"))
    assert [tasks["first"], tasks["a second task, with a long name"]] == pytest.approx(
        [32000, 91200], rel=0.02)


def test_a_call_whose_caller_was_on_a_lost_line_is_still_counted():
    elf = FIXTURES / "tables-v2.elf"
    lines = re.findall(r".*?ffffff02,.*?;\n", (FIXTURES / "tables-v2.log").read_text(),
                       re.S)[1].splitlines(keepends=True)
    totals = [sum(counts(imported("".join(lines[:at] + lines[at + 1:]), elf=elf)).values())
              for at in range(len(lines) - 12, len(lines) - 1)]
    assert sum(TIMED.values()) - 20 <= min(totals) <= max(totals) == sum(TIMED.values())


@pytest.mark.parametrize("board, order, field", [("mps2-an385", "<", "I"), ("malta", ">", "I"),
                                                 ("virt-rv64", "<", "Q")])
def test_random_tables_come_back_from_memory_and_the_console(board, order, field):
    elf = build_firmware("conformance/workload.c", board=board)
    starts = functions(elf)
    names = sorted(set(starts) & {"main", "shared_leaf", "heavy_caller", "light_caller", "recurse"})
    assert len(names) >= 3
    generator = random.Random(board)
    top = 256 ** struct.calcsize(field) // (1 if field == "I" else 2**12)
    for _ in range(2):
        calls = [(*generator.choices(names, k=2), generator.randrange(top)) for _ in range(41)]
        samples = [(generator.choice(names), generator.randrange(top)) for _ in range(17)]
        memory = block([(starts[caller] + 8, starts[callee] + 4, count)
                        for caller, callee, count in calls] + [(0, 0, 0)] * 6,
                       [(starts[name] + 4, count) for name, count in samples], order, field)
        pairs, weights = Counter(), Counter()
        for caller, callee, count in calls:
            pairs[caller, callee] += count
        for name, count in samples:
            weights[name] += count
        for form in generator.randbytes(generator.randrange(99)) + memory, console(memory, order):
            result = imported(form, "--format", "console" if isinstance(form, str) else "memory",
                              elf=elf)
            assert edges(result) == pairs and +Counter(column(result)) == weights


@pytest.mark.parametrize("form", ["words", "ihex", "srec"])
def test_memory_as_text_may_have_gaps_but_not_inside_the_tables(form):
    memory = bytes(64) + (FIXTURES / "tables-v1.bin").read_bytes() + bytes(256)
    Path("ram").write_bytes(memory)
    if form == "words":
        lines = [f"{0xff00 + at:#x}: {word:08x}\n12:00:01 tick\n"
                 for at, (word,) in zip(range(0, len(memory), 4), struct.iter_unpack("<I", memory))]
    else:
        subprocess.run(["objcopy", "-Ibinary", f"-O{form}", "--change-addresses=0xff00", "ram",
                        "text"], check=True)
        lines = Path("text").read_text().splitlines(keepends=True)
    options = "--format", "memory"
    assert re.search(r"line \d+ does not follow on",
                     refusal("".join(lines[:100] + lines[101:]), *options))
    assert counts(imported("".join(lines[:2] + lines[3:-4] + lines[-3:]), *options)) == TIMED


def stamped(text):
    return "".join(f"[12:00:{number % 60:02}.123] \x1b[32m<inf> {line}\x1b[0m\nadc 0x12: fine\n"
                   for number, line in enumerate(text.splitlines()))


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "stamped": lambda text: ("boot\n\n" + stamped(text) + "done").encode(),
    "other case": lambda text: text.swapcase().encode(),
    "noise": lambda text: b"\xff\x00\x80 at reset\n" + text.encode(),
}


@pytest.mark.parametrize("saving", [*SAVINGS, "wrapped", "stamped wraps", "far down", "hex"])
def test_a_dump_is_found_however_the_log_was_saved(saving):
    save = SAVINGS | {"wrapped": lambda text: re.sub("(.{40})", "\\1\n", text),
                      "stamped wraps": lambda text: stamped(re.sub("(.{40})", "\\1\n", text)),
                      "hex": lambda text: ":00000001FF\n" + text,
                      "far down": lambda text: "waiting for the network\n" * 5000 + text}
    result = imported(save[saving](COUNTED_DUMP))
    assert counts(result) == COUNTED and "partial-tables" not in warnings(result)


def test_of_several_dumps_the_last_whole_one_is_taken():
    result = imported(LOG)
    assert counts(result) == COUNTED and "2 dumps" in warnings(result)["several-dumps"]
    assert counts(imported(LOG, "--dump", 1)) == TIMED
    result = imported(LOG[:-60])
    assert counts(result) == TIMED and "last that is whole" in warnings(result)["several-dumps"]
    assert "has no dump 3" in fwprof("import", ELF, "input", "--dump", 3, status=1).stderr


@pytest.mark.parametrize("form", ["binary", "words", "ihex", "srec"])
def test_of_several_dumps_of_memory_the_last_whole_one_is_taken(form):
    def dump(count):
        memory = block([(functions(ELF)["plain"] + 9, functions(ELF)["small"] + 5, count)], [])
        if form == "binary":
            return memory
        if form == "words":
            return "".join(f"{0x20000000 + 4 * at:#x} <block+{4 * at}>:\t{word:#010x}\n"
                           for at, (word,) in enumerate(struct.iter_unpack("<I", memory))).encode()
        Path("ram").write_bytes(memory)
        subprocess.run(["objcopy", "-Ibinary", f"-O{form}", "ram", "text"], check=True)
        return Path("text").read_bytes()

    log = dump(10) + dump(200) + dump(3000)
    result = imported(log)
    assert counts(result) == {"small": 3000} and "3 dumps" in warnings(result)["several-dumps"]
    result = imported(log, "--dump", 2)
    assert counts(result) == {"small": 200} and "several-dumps" not in warnings(result)
    assert "no dump 4" in fwprof("import", ELF, "input", "--dump", 4, status=1).stderr
    if form in ("binary", "words"):
        result = imported(log[:-12])
        assert counts(result) == {"small": 200} and "number 2" in warnings(result)["several-dumps"]


@pytest.mark.parametrize("content", [
    bytes([0, 5, 0xbc, 1, 0x0a, 5, 0xbc, 1, 0, 0, 0, 0, 0, 5, 0xbc, 1]) * 5000,
    *(random.Random(size).randbytes(size) for size in (100, 5000, 200000)),
    bytes(100000), "waiting for the network\n" * 5000, "hello\n",
], ids=range(7))
def test_an_unrecognised_input_is_called_so(content):
    assert "cannot tell the format of input" in refusal(content)


def test_a_damaged_line_loses_only_itself():
    lines = COUNTED_DUMP.splitlines(keepends=True)
    result = imported("".join([*lines[:2], lines[2].replace(",", ",1", 1), *lines[3:]]))
    assert "line 3" in warnings(result)["partial-tables"] and result["losses"]["gaps"] == 1
    assert counts(result).items() < COUNTED.items() and result["total"] > 20


def test_a_dump_that_is_cut_off_gives_what_there_is():
    result = imported(COUNTED_DUMP[:-50])
    assert counts(result) == COUNTED and "cut off" in warnings(result)["partial-tables"]


@pytest.mark.parametrize("content, options, message", [
    (COUNTED_DUMP.partition("\n")[2], [], "first lines"),
    ("boot\n" + COUNTED_DUMP[:40], [], "from line 2"),
    ("hello\n", ["--format", "console"], "call fwprof_dump"),
    (bytes(500), ["--format", "memory"], "none of the profiler's tables"),
    (":0400000001020304F3\n", ["--format", "memory"], "line 1 has a wrong"),
    (block([(8, 8, 1)], [], version=3), [], "format 3"),
    (block([(8, 8, 1)], [], order=">"), [], "byte order"),
    (block([(8, 8, 1)], [], field="Q"), [], "8 bytes"),
    (block([(0x12345678, 0x23456789, 1)], []), [], "garbage"),
    (block([(0, 0, 0)], []), [], "-pg"),
    ("0x00001000\n", ["--format", "cygprofile"], "no lines like")], ids=range(11))
def test_what_cannot_be_read_is_refused_with_the_cause(content, options, message):
    assert message in refusal(content, *options)


@pytest.mark.parametrize("start, fill", [(-120, 0xa5), (-120, 0xff), (96, 0xa5)])
def test_a_block_that_is_partly_overwritten_is_refused(start, fill):
    memory = bytearray((FIXTURES / "tables-v1.bin").read_bytes())
    memory[start:start + 120 or None] = [fill] * 120
    assert "garbage" in refusal(bytes(memory))


def test_another_firmware_is_refused_unless_forced():
    other = build_firmware("conformance/workload.c")
    assert "not the firmware that made" in refusal(COUNTED_DUMP, elf=other)
    assert "firmware-mismatch" in warnings(imported(COUNTED_DUMP, "--force", elf=other))


def cygprofile(*calls):
    starts = functions(ELF)
    return "0x00004000\n" + "".join(
        f"{{ 0x{starts[caller] + 9:X} 0x{starts[callee] + 1:X} {count:X}\n"
        for caller, callee, count in calls)


@pytest.mark.parametrize("saving", ["utf-16", "stamped", "other case"])
def test_cygprofile_dumps_come_back(saving):
    generator = random.Random(saving)
    calls = {(caller, callee): generator.randrange(1, 2**32)
             for caller in ("plain", "job", "ping") for callee in ("small", "pong")}
    text = cygprofile(*((*pair, count) for pair, count in calls.items()))
    assert edges(imported(SAVINGS[saving](text))) == calls


def test_several_and_damaged_cygprofile_dumps():
    text = (cygprofile(("plain", "small", 0x10)) + cygprofile(("plain", "small", 0x20))
            + "{ 0x12 0xzz\n")
    result = imported(text)
    assert counts(result) == {"small": 0x20} and "line 5" in warnings(result)["partial-tables"]
    assert counts(imported(text, "--dump", 1)) == {"small": 0x10}


@pytest.mark.parametrize("name", ["tables-v1.log", "tables-v1.bin", "tables-v2.log"])
def test_each_allocation_may_fail(name):
    form = "console" if name.endswith("log") else "memory"
    fail_each_allocation("import", (FIXTURES / name).with_suffix(".elf"), FIXTURES / name,
                         "--format", form, step=3)
