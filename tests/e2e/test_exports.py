"""Each export through the program that is meant to read it, whose totals must equal ours."""

import csv
import gzip
import json
import os
import random
import re
import resource
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.browser import run_in_browser
from support.capture_file import ASLEEP, MASKED, Capture
from support.consumers import (callgrind_annotate, callgrind_costs, flamegraph_boxes, pprof,
                               pprof_top, without_zeros)
from support.emulation import run
from support.fwprof import FWPROF, column, fwprof, report
from support.workloads import duktape, ledger

PROTO = Path("/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto")
FORMATS = ["gmon", "pprof", "folded", "callgrind", "csv", "html"]
TEMPLATE = "app::tree<" + "std::pair<int, app::box<char> >, " * 40 + "int>::insert(int&) const"


def tangle(depth, **metadata):
    """Random stacks with recursion, inlining, tasks, and every kind of special row."""
    chance = random.Random(depth)
    capture = Capture(**metadata)
    names = ["main", "parse", "f", TEMPLATE, *(f"step{number}" for number in range(8))]
    places = [capture.place((name, "app.c", 10 * number + 1, 10 * number + line))
              for number, name in enumerate(names) for line in (2, 3)]
    places += [capture.place(("clamp", "util.h", 4, 5), ("parse", "app.c", 11, 14)),
               capture.place(("parse", "other.c", 1, 2)), capture.place(("memcpy", None, 0, 0)),
               0x1fff0000, 0x1fff0010]
    for _ in range(300):
        capture.sample(chance.choices(places, k=chance.randint(0, depth)), chance.randint(1, 999),
                       task=chance.choice([None, "net", "motor"]),
                       interrupt=chance.choice([0, 0, 0, 15]),
                       flags=chance.choice([0] * 8 + [ASLEEP, MASKED]),
                       cut=depth > 1 and chance.random() < 0.1)
    return capture


def counted():
    capture = Capture().sample(["main"], 10).sample(["left"], 20).sample(["leaf"], 400)
    return capture.call("main", "left", 2).call("left", "leaf", 30).call("main", "leaf", 10)


def timed():
    capture = Capture(unit="ticks", rate=25e6, has_call_times=True)
    capture.sample("left", 200).sample("leaf", 900).call("main", "left", 2, 200, 900, 500)
    return capture.call("left", "leaf", 30, 700, 700, 40).call("main", "leaf", 1, 200, 200, 200)


PROFILES = {
    "stacks": lambda: tangle(9),
    "lone-pcs": lambda: tangle(1),
    "exact": lambda: tangle(4, unit="instructions", rate=0).call("main", "f", 7),
    "calls": counted,
    "timed": timed,
}


@pytest.fixture(params=PROFILES)
def any_profile(request):
    PROFILES[request.param]().save()
    return request.param


def ours(key, *options):
    return without_zeros(column(report(*options), key))


def export(form, *options):
    fwprof("export", "--format", form, "-o", f"out.{form}", *options)
    return f"out.{form}"


def csv_rows(*options):
    with open(export("csv", *options), newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def without(counts, names):
    return {name: count for name, count in counts.items() if name not in names}


def test_pprof_totals(any_profile):
    path = export("pprof")
    for theirs, options in [(pprof_top(path), ["--inline"]), (pprof_top(path, "-noinlines"), [])]:
        assert theirs[0] == ours("self", *options)
        if any_profile in ("stacks", "exact"):
            # Two functions are named parse, and pprof takes them for one.
            assert without(theirs[1], {"parse"}) == without(ours("total", *options), {"parse"})
    if any_profile in ("calls", "timed", "exact"):
        assert pprof_top(path, "-sample_index=calls")[0] == ours("calls")


def test_pprof_has_lines_tasks_and_time():
    tangle(9).warn("odd", "a word of warning").save()
    path = export("pprof")
    by_line = Counter()
    for name, count in pprof_top(path, "-lines")[0].items():
        by_line[name.rpartition(" ")[2]] += count
    assert by_line == ours("self", "--by", "line")
    assert pprof_top(path, "-noinlines", "-tagfocus=task=net")[0] == ours("self", "--task", "net")
    assert "SysTick" in pprof(path, "-tags")
    text = pprof(path, "-top", "-sample_index=cpu", "-unit=ms")
    assert f"of {report()['total']}ms total" in text and "a word of warning" in text


def test_pprof_follows_its_schema():
    tangle(9).save()
    text = subprocess.run(["protoc", f"-I{PROTO.parent}", "--decode=perftools.profiles.Profile",
                           PROTO], input=gzip.decompress(Path(export("pprof")).read_bytes()),
                          capture_output=True, check=True).stdout.decode()
    assert re.search(r'^string_table: (.*)', text, re.M)[1] == '""'
    assert "period: 1000000\n" in text
    assert not re.search(r"^ *\d+[: ]", text, re.M), "a field that the schema does not have"


def test_callgrind_totals(any_profile):
    path = export("callgrind")
    assert callgrind_costs(path) == ours("self")
    if any_profile != "lone-pcs":
        assert without(callgrind_costs(path, inclusive=True), {"[root]"}) == ours("total")


def test_callgrind_has_lines_and_calls():
    Path("app.c").write_text("void main() {\n    leaf();\n    spin();\n}\n")
    capture = Capture()
    site, spin = (capture.place(("main", "app.c", 1, line)) for line in (2, 3))
    leaf = capture.place(("leaf", None, 0, 0))
    capture.sample([site, leaf], 70).sample([spin], 30).call(site, leaf, 1234).save()
    os.utime("app.c", (0, 0))
    text = callgrind_annotate(export("callgrind"), "--auto=yes")
    assert re.search(r"leaf\(\);\n *70 +=> \?\?\?:leaf \(1,234x\)\n *30 +spin\(\);", text)


@pytest.mark.parametrize("options", [[], ["--inline"]])
def test_folded_totals(any_profile, options):
    own, within = Counter(), Counter()
    for line in Path(export("folded", *options)).read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        names = stack.split(";")
        own[names[-1]] += int(count)
        for name in names:
            within[name] += int(count)
    assert own == ours("self", *options)

    drawn = Counter()
    for name, width in flamegraph_boxes("out.folded"):
        # flamegraph.pl rewrites angle brackets.
        drawn[TEMPLATE if name == TEMPLATE.replace("<", "(").replace(">", ")") else name] += width
    assert drawn == {**within, "all": report()["total"]}


def test_speedscope_totals():
    capture = Capture().sample(["main", "walk", "walk", TEMPLATE], 40)
    capture.sample(["main", "walk"], 1234)
    capture.sample(["walk", 0x1fff0000], 6, cut=True).sample(["main"], 9, flags=ASLEEP).save()
    export("folded")
    Path("expected.json").write_text(json.dumps(
        {row["name"]: [row["self"], row["total"]] for row in report()["rows"]}))
    run_in_browser("speedscope.mjs")


def test_folded_stacks_start_at_the_root():
    capture = Capture().sample(["main", "work", "crc"], 5, task="net")
    capture.sample(["main"], 2, task="net")
    capture.sample(["work"], 1, cut=True).save()
    assert fwprof("export", "--format", "folded", "-o", "-").stdout == (
        "main 2\nmain;work;crc 5\n[cut short];work 1\n")
    assert fwprof("export", "--format", "folded", "--split-tasks", "-o", "-").stdout == (
        "net;main 2\nnet;main;work;crc 5\n[no task];[cut short];work 1\n")


@pytest.mark.parametrize("options", [[], ["--inline"], ["--by", "line"], ["--by", "task"]])
def test_csv_has_the_reports_rows(any_profile, options):
    result = report(*options)
    rows = csv_rows(*options)
    assert len(rows) == len(result["rows"])
    for theirs, row in zip(rows, result["rows"]):
        for key in ["name", "file", "line", "self", "total", "calls", "longest"]:
            assert theirs[key] == ("" if row[key] is None else str(row[key])), key
        assert float(theirs["self_percent"]) == pytest.approx(100 * row["self"] / result["total"],
                                                              abs=1e-4)


def test_csv_marks_estimates_and_leaves_unknown_times_blank():
    counted().save()
    assert {(row["name"], row["self_seconds"], row["total"], row["total_is_estimate"])
            for row in csv_rows()} == {("leaf", "0.400000000", "400", "1"),
                                       ("left", "0.020000000", "320", "1"),
                                       ("main", "0.010000000", "430", "1")}
    Capture(rate=0).call("main", "leaf", 3).save()
    leaf = csv_rows()[0]
    assert (leaf["calls"], leaf["self_percent"], leaf["self_seconds"]) == ("3", "", "")
    assert "call counts only" in fwprof("export", "-o", "out.folded", status=1).stderr


def test_several_files_merge():
    Capture().sample(["main"], 3).save("one.fwprof")
    Capture(rate=500).sample(["main"], 2).save("two.fwprof")
    assert Path(export("folded", "one.fwprof", "two.fwprof")).read_text() == "main 7\n"


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_range_writes_no_file(form):
    counted().save()
    result = fwprof("export", "--format", form, "--range", 0, 16, "-o", "out", status=1)
    assert "no samples are in the range" in result.stderr
    assert os.listdir() == ["profile.fwprof"]


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_write_leaves_the_earlier_file(form):
    tangle(9).save()
    Path("out").write_text("earlier")
    result = fwprof("export", "--format", form, "-o", "out", status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "cannot write out" in result.stderr and "wrote" not in result.stderr
    assert Path("out").read_text() == "earlier"
    assert sorted(os.listdir()) == ["out", "profile.fwprof"]


def test_a_closed_pipe_ends_quietly():
    Capture().sample(["main"], 1000).sample(["rest"], 1000).save()
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([FWPROF, "export", "--format", "csv", "-o", "-"], stdout=writer,
                            stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("name, form", [("gmon.out", "gmon"), ("a.pb.gz", "pprof"),
                                        ("callgrind.out", "callgrind"), ("a.html", "html")])
def test_the_name_implies_the_format(name, form):
    counted().save()
    assert f"wrote {name} ({form}," in fwprof("export", "-o", name).stderr


@pytest.mark.parametrize("arguments, status, cause", [
    (["--format", "csv"], 2, "with -o"),
    (["-o", "out.txt"], 2, "--format: gmon, pprof"),
    (["-o", "gmon.out", "--inline"], 2, "only to folded, csv, html"),
    (["--format", "csv", "-o", "profile.fwprof"], 2, "both an input and the output"),
    (["-o", "absent/out.csv"], 1, "cannot write absent/out.csv"),
])
def test_mistakes_are_explained(arguments, status, cause):
    saved = Path(counted().save()).read_bytes()
    assert cause in fwprof("export", *arguments, status=status).stderr
    assert Path("profile.fwprof").read_bytes() == saved


def test_the_firmware_is_not_overwritten():
    Path("app.elf").write_text("firmware")
    Capture(firmware=str(Path("app.elf").resolve())).sample(["main"], 1).save()
    assert "is the firmware" in fwprof("export", "--format", "csv", "-o", "app.elf",
                                       status=2).stderr
    assert Path("app.elf").read_text() == "firmware"


@pytest.mark.parametrize("workload, profile, options", [(duktape, "stacks", []),
                                                        (ledger, "none", ["--exact"])])
def test_a_real_program_through_every_reader(workload, profile, options):
    elf = workload(profile=profile)
    run(elf, *options)
    result = report()
    own, total, calls = (without_zeros(column(result, key)) for key in ["self", "total", "calls"])
    # Readers go by names, so for them two functions of one name are one, with a smaller total.
    shared = {name for name, count in Counter(row["name"] for row in result["rows"]).items()
              if count > 1}
    assert len(own) > 40 and total["main"] > 0.9 * result["total"]

    flat, cumulative = pprof_top(export("pprof"), "-noinlines")
    assert flat == own and without(cumulative, shared) == without(total, shared)
    assert pprof_top("out.pprof")[0] == ours("self", "--inline")
    assert callgrind_costs(export("callgrind")) == own
    assert without(callgrind_costs("out.callgrind", inclusive=True), {"[root]"}) == total
    assert ("all", result["total"]) in flamegraph_boxes(export("folded"))

    fwprof("import", elf, export("gmon"), "-o", "again.fwprof")
    assert ours("self", "again.fwprof", "--by", "address") == ours("self", "--by", "address")
    assert ours("calls", "again.fwprof") == calls
