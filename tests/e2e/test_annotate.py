"""`fwprof annotate`: the shares of lines and instructions, and doing without each of its inputs."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from support import workloads
from support.capture_file import Capture
from support.emulation import run
from support.fwprof import (FIRMWARE, FWPROF, build_firmware, cached, column, digest, fwprof,
                            report)
from support.image import functions
from support.terminal import on_terminal

SOURCE = FIRMWARE / "checksum.c"
# Shares are printed to a tenth of a percent.
ROUNDING = 0.0501


def capture_of(elf, board="mps2-an385"):
    path = cached("exact.fwprof", digest(elf, FWPROF.stat().st_mtime),
                  lambda path: run(elf, "--exact", board=board, output=path))
    shutil.copy(path, "profile.fwprof")


@pytest.fixture(name="elf")
def profiled_checksum():
    elf = build_firmware(SOURCE)
    capture_of(elf)
    return elf


def shares_on(text, words):
    """The percentages on the first line that holds the words."""
    line = next(line for line in text.splitlines() if words in line)
    return [float(share) for share in re.findall(r"([\d.]+)%", line)]


def instructions(text):
    """(share of self, address, text) of each instruction listed."""
    found = re.findall(r"^(.{6}).*? ([0-9a-f]{2,16})  (\S.*)$",
                       text.partition("Instruction\n")[2], re.MULTILINE)
    return [(float(share.strip(" <%") or 0), int(at, 16), words) for share, at, words in found]


def costly(text):
    return [(share, address) for share, address, _ in instructions(text) if share]


def test_shares_equal_the_reports(elf):
    result = fwprof("annotate", "checksum")
    text, own = result.stdout, column(report())["checksum"]
    assert f"{own:,} instructions" in text and not result.stderr

    counts = column(report("--by", "address"))
    listed = instructions(text)
    assert sum(counts.get(hex(at), 0) for _, at, _ in listed) == own
    for share, at, _ in listed:
        assert share == pytest.approx(100 * counts.get(hex(at), 0) / own, abs=ROUNDING)
    assert any(words.startswith("bl") and "<finish>" in words for _, _, words in listed)

    inlined = column(report("--inline"))["mix"]
    assert shares_on(text, "inlined line")[0] == pytest.approx(100 * inlined / own, abs=ROUNDING)
    assert "> inlined mix (checksum.c)" in text and re.search(r"% +> +\w+  ", text)
    assert shares_on(text, "hot line")[0] > 65 and "cold line" in text
    calling_self, calling_total = shares_on(text, "calling line")
    assert calling_self < 0.2 and calling_total > 16


def test_an_inlined_function_shows_its_own_instructions(elf):
    text = fwprof("annotate", "mix").stdout
    assert "Inlined into checksum" in text
    assert sum(share for share, _, _ in instructions(text)) == pytest.approx(100, abs=0.3)
    assert len(instructions(text)) < 4


@pytest.mark.parametrize("board",
                         ["virt-rv64", "versatilepb", "ppce500", "malta", "mcf5208evb", "r2d"])
def test_each_cpu_finds_its_objdump(board):
    capture_of(build_firmware(SOURCE, board=board), board)
    result = fwprof("annotate", "checksum")
    assert not result.stderr
    assert sum(share for share, _, _ in instructions(result.stdout)) == pytest.approx(100, abs=1.5)


def test_hot_lines_are_coloured_and_fit_the_terminal(elf):
    text = on_terminal("annotate", "checksum", columns=60)
    assert re.search(r"\x1b\[31m[^\x1b]*sum = mix", text)
    assert max(map(len, re.sub(r"\x1b\[\d*m", "", text).splitlines())) <= 60
    assert "\x1b" not in on_terminal("annotate", "checksum", NO_COLOR="1")


def test_without_objdump_the_bytes_are_shown(elf):
    with_it = costly(fwprof("annotate", "checksum").stdout)
    result = fwprof("annotate", "checksum", env={**os.environ, "PATH": "/nowhere"})
    assert "--objdump" in result.stderr
    assert "hot line" in result.stdout and "<finish>" in result.stdout
    assert costly(result.stdout) == with_it
    assert "no-such" in fwprof("annotate", "checksum", "--objdump", "no-such", status=1).stderr
    assert "<finish>" in fwprof("annotate", "checksum", "--objdump", "llvm-objdump").stdout


def test_sources_that_moved_are_mapped():
    capture_of(build_firmware(SOURCE, flags=[f"-ffile-prefix-map={FIRMWARE}=/builds/app"]))
    result = fwprof("annotate", "checksum")
    assert "cannot find /builds/app/checksum.c" in result.stderr
    assert "checksum.c:21" in result.stdout and instructions(result.stdout)
    result = fwprof("annotate", "checksum", "--source-map", f"/builds/ap={FIRMWARE}")
    assert "hot line" not in result.stdout

    text = SOURCE.read_text().replace("hot line", "hot\tline é\x07").replace("\n", "\r\n")
    Path("checksum.c").write_bytes(text.encode("utf-16"))
    os.utime("checksum.c", (time.time() + 60,) * 2)
    result = fwprof("annotate", "checksum", "--source-map", "/x=y",
                    "--source-map", "/builds/app/=.")
    assert re.search(r"% +21 .*hot +line é\\x07", result.stdout)
    assert "may have moved" in result.stderr
    assert "FROM=TO" in fwprof("annotate", "checksum", "--source-map", "app", status=2).stderr


@pytest.mark.parametrize("built_in, mapping", [
    ("C:\\Users\\Ada Byron\\app", "c:/users/ada byron\\APP"), ("/home/no-such-user/app", None),
    ("\\\\server\\share\\app", None)])
def test_sources_from_another_system_are_found_in_a_copy_of_the_project(built_in, mapping):
    slash = "/" if "/" in built_in else "\\"
    renaming = f"-ffile-prefix-map={FIRMWARE}/={built_in}{slash}src{slash}"
    capture_of(build_firmware(SOURCE, flags=[renaming]))
    for folder in "src", "build":
        Path(folder).mkdir()
    Path("checksum.c").write_text(SOURCE.read_text())
    assert "cannot find" in fwprof("annotate", "checksum").stderr
    Path("checksum.c").rename("src/checksum.c")
    assert "hot line" in fwprof("annotate", "checksum", "../profile.fwprof", cwd="build").stdout
    if mapping:
        Path("src").rename("build/src")
        assert "hot line" in fwprof("annotate", "checksum", f"--source-map={mapping}=build").stdout


def test_a_source_that_is_no_regular_file_is_not_read():
    os.mkfifo("pipe.c")
    capture = Capture()
    place = capture.place(("f", str(Path("pipe.c").resolve()), 1, 2))
    capture.sample([place], 5).save("profile.fwprof")
    assert "cannot find" in fwprof("annotate", "f", "--source-only", timeout=60).stderr


def test_without_debug_information_the_instructions_remain():
    capture_of(build_firmware(SOURCE, flags=["-g0"]))
    result = fwprof("annotate", "checksum")
    assert "-g" in result.stderr and len(instructions(result.stdout)) > 8


def test_the_elf_must_be_the_one_that_was_profiled(elf):
    shutil.copy(elf, "app.elf")
    run("app.elf", "--exact")
    shutil.copy(build_firmware(SOURCE, flags=["-O1"]), "app.elf")
    assert "not the firmware that was profiled" in fwprof("annotate", "checksum", status=1).stderr
    os.remove("app.elf")
    assert "--elf" in fwprof("annotate", "checksum", status=1).stderr
    assert "hot line" in fwprof("annotate", "checksum", "--source-only").stdout
    assert instructions(fwprof("annotate", "checksum", "profile.fwprof", "--elf", elf).stdout)


def test_code_of_an_extra_elf(elf):
    shutil.copy(elf, "boot.elf")
    address = functions(elf)["finish"].start + 0x10000000
    Path("pcs.txt").write_text(f"{address:#x}\n")
    fwprof("import", elf, "pcs.txt", "--extra-elf", "boot.elf@0x10000000")
    assert "--extra-elf" in fwprof("annotate", "finish", status=1).stderr
    text = fwprof("annotate", "finish", "--extra-elf", "boot.elf@0x10000000").stdout
    assert instructions(text)[0][:2] == (100, address)


def test_an_unknown_name_gets_the_nearest(elf):
    assert "the nearest are checksum" in fwprof("annotate", "chekcsum", status=1).stderr
    assert "the nearest are checksum" in fwprof("annotate", "check", status=1).stderr
    assert "is in the firmware, but none" in fwprof("annotate", "never_runs", status=1).stderr
    assert "hot line" in fwprof("annotate", "checksum.c:checksum").stdout
    fwprof("annotate", "other.c:checksum", status=1)


def test_a_long_function_leaves_out_what_costs_nothing():
    run(workloads.duktape(), "--exact", "--flat")
    brief, whole = (fwprof("annotate", "duk__handle_call_raw", *options).stdout
                    for options in ([], ["--all"]))
    assert re.search(r"\.\.\. \d+ instructions", brief) and "... " not in whole
    assert len(brief) < len(whole)
    assert costly(brief) == costly(whole)


def test_names_stay_text():
    capture = Capture()
    place = capture.place(("in\x1b[2Jner", "\x1b]0;a\x07.h", 1, 2),
                          ("out\x1b[31mer", "b\r.c", 3, 4))
    capture.sample([place], 5).save("profile.fwprof")
    result = fwprof("annotate", "out\x1b[31mer", "--source-only")
    assert r"in\x1b[2Jner" in result.stdout
    refusal = fwprof("annotate", "out\x1b[31m", "--source-only", status=1).stderr
    assert not set(result.stdout + result.stderr + refusal) & set("\x1b\x07\r")
