"""Names of functions, files and tasks stay text in every output, whatever they hold."""

import csv
import json
import re
import subprocess
import unicodedata
from pathlib import Path

import pytest

from support.browser import run_in_browser
from support.capture_file import Capture
from support.consumers import callgrind_costs, flamegraph_boxes, pprof, pprof_top
from support.fwprof import FWPROF, column, fwprof, report
from support.sim import Chip, workload
from support.terminal import Tmux

# Each name, and how a person should see it where that differs.
HOSTILE = {
    "operator<<": None,
    "</script><script>alert(1)</script>": None,
    "<!--<script>": None,
    "<img src=x onerror=alert(1)>": None,
    "say \"hi\" 'there' \\ &amp;": None,
    "<[u8; 4] as Sum>::sum": None,
    "map<int, char>::at": None,
    "=1+1": None,
    "@SUM(A1)": None,
    "(7) %s%n": None,
    "worker 2": None,
    "größe_温度_🙂": None,
    "\x1b[31mred\x1b]0;title\x07": r"\x1b[31mred\x1b]0;title\x07",
    "two\r\nfn=lines\t": r"two\x0d\x0afn=lines\x09",
    "turn\u202eround\x9b": r"turn\xe2\x80\xaeround\xc2\x9b",
    "latin\udce9": r"latin\xe9",
}
SHOWN = [shown or name for name, shown in HOSTILE.items()]
WEIGHTS = {name: 1000 * (2 * len(SHOWN) - number) for number, name in enumerate(SHOWN)}


def save_capture(path="profile.fwprof", factor=1):
    capture = Capture(firmware="</title>\x1b[2J<img>.elf", source="\x1b[2J</dd><img>")
    for number, (name, weight) in enumerate(zip(HOSTILE, WEIGHTS.values())):
        place = capture.place((name, f"{name}.c", 1, 2))
        capture.sample(["main", place], factor * weight, task=name).call("main", place, 1)
        capture.warn(f"warning-{number}", f"about {name}")
    return capture.save(path)


@pytest.fixture(autouse=True)
def capture_file(in_scratch_folder, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    save_capture()


def assert_harmless(text):
    acting = {character for character in text.replace("\n", "")
              if unicodedata.category(character) in ("Cc", "Cf") or character == "\ufffd"}
    assert not acting


def export(form, *options):
    assert_harmless(fwprof("export", "--format", form, "-o", "out", *options).stderr)
    return Path("out")


@pytest.mark.parametrize("arguments", [
    "report", "report --tree", "report --calls", "report --by line", "report --by file",
    "report --by task", "report --by address", "diff old.fwprof profile.fwprof"])
def test_in_the_terminal(arguments):
    save_capture("old.fwprof", factor=2)
    result = fwprof(*arguments.split())
    assert_harmless(result.stdout + result.stderr)
    for name in SHOWN:
        # What looks like a file's folder may be left out.
        assert re.split(r"/|\\ ", name)[-1] in result.stdout


def test_in_json():
    names = [name.replace("\udce9", "\ufffd") for name in HOSTILE]
    assert column(report()) == {"main": 0, **dict(zip(names, WEIGHTS.values()))}
    text = fwprof("diff", "--json", "profile.fwprof", "profile.fwprof").stdout
    assert {row["name"] for row in json.loads(text)["rows"]} >= set(names)
    assert_harmless(text.replace("\ufffd", ""))


def test_in_top():
    name = "\x1b]2;taken\x07\x1b[2J<b>%s%n'größe"
    subprocess.run(["arm-none-eabi-objcopy", "--strip-debug", f"--redefine-sym=sixty={name}",
                    workload(), "renamed.elf"], check=True)
    # The signals of a closing terminal can hang LeakSanitizer's check at exit.
    top = ["LSAN_OPTIONS=detect_leaks=0", FWPROF, "top", "renamed.elf"]
    with Chip(workload()) as chip, Tmux([*top, "--dap", chip.dap_address], columns=120) as tmux:
        tmux.wait_for(r"\x1b]2;taken\x07\x1b[2J<b>%s%n'größe")
        assert "taken" not in tmux.run("display", "-p", "#{pane_title}")


def test_in_annotate():
    Path("\x1b[2Jgröße.c").write_text("""
        __attribute__((noipa)) int callee(int x) { return x + 1; }
        int caller(int x) { return callee(x) * 3; /* \x07\x9b2J\u202e%s%n */ }""")
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-O1", "-g", "-nostdlib", "-ecaller",
                    "-Ttext=0x1000", "\x1b[2Jgröße.c", "-o", "app.elf"], check=True)
    subprocess.run(["arm-none-eabi-objcopy", "--redefine-sym=callee=\x1b[2J\x9b<b>", "app.elf"],
                   check=True)
    fwprof("import", "app.elf", "-", "--format", "addresses", input="0x1004\n0x1006\n")
    for name, status in [("caller", 0), ("\x1b[2Jcaller", 1)]:
        result = fwprof("annotate", name, status=status)
        assert_harmless(result.stdout + result.stderr)
        assert r"\x1b[2J" in result.stdout + result.stderr
    assert r"\x07\xc2\x9b2J\xe2\x80\xae%s%n" in fwprof("annotate", "caller").stdout


def test_in_an_error():
    assert_harmless(fwprof("report", "--task", "\x1b[2J", status=1).stderr)


def test_in_csv():
    with open(export("csv"), newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert [row["name"].removeprefix("'") for row in rows] == [*SHOWN, "main"]
    for cell in (cell for row in rows for cell in row.values()):
        assert not cell.startswith(tuple("=+-@"))
        assert_harmless(cell)


def test_in_folded_stacks():
    text = export("folded").read_text()
    assert_harmless(text)
    assert text.splitlines() == [
        f"main;{name.replace(';', ':').replace('worker 2', 'worker_2')} {weight}"
        for name, weight in WEIGHTS.items()]
    widths = sorted(width for _, width in flamegraph_boxes(export("folded", "--split-tasks")))
    assert widths == sorted([sum(WEIGHTS.values()), *WEIGHTS.values(), *WEIGHTS.values(),
                             *WEIGHTS.values()])


def test_in_pprof():
    assert pprof_top(export("pprof"))[0] == WEIGHTS
    tags = pprof("out", "-tags")
    assert_harmless(tags)
    assert set(re.findall(r"%\): (.*)", tags)) == set(SHOWN)


def test_in_callgrind():
    assert_harmless(export("callgrind").read_text())
    # callgrind_annotate prints FILE:FUNCTION, and the names hold colons of their own.
    assert {name.rpartition(".c:")[2]: cost
            for name, cost in callgrind_costs("out").items()} == WEIGHTS


def test_in_html():
    for name in HOSTILE:
        if "/" not in name:
            Path(f"{name}.c").write_bytes(b"\n" + name.encode(errors="surrogateescape")[:8])
    export("html").rename("names.html")
    Path("names.json").write_text(json.dumps(SHOWN))
    run_in_browser("names.mjs")
