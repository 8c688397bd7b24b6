"""fetch and clear, in the shell and in GDB, on the simulated chip."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.calls import build_scenario, counts
from support.consumers import gprof
from support.fwprof import BUILD, ROOT, build_firmware, column, fwprof, report, wait_until, warnings
from support.sim import Chip, OpenOcd

KINDS = {"counted": ("obedient", "pg"), "timed": ("obedient", "timed"), "ecos": ("ecos", "none"),
         "ecos-flat": ("ecos", "none", "-DNO_CALL_GRAPH")}
ROOT_HEADER, HEADER_SIZE, HEADER_CALL_SLOTS = 24, 8, 20


class Board:
    def __init__(self, chip, link):
        self.chip, self.link = chip, link

    def start(self):
        self.chip.write_word("go", 1)
        wait_until(lambda: self.chip.word("started"), "the profiler to start")

    def work(self, rounds):
        self.chip.write_word("rounds", rounds)
        wait_until(lambda: self.chip.word("rounds") == 0, "the work to end")

    def command(self, name, *options, status=0):
        return fwprof(name, self.chip.elf, *self.link, *options, status=status).stderr

    def fetch(self, *options):
        self.command("fetch", *options)
        return counts(report())

    def gdb(self, *commands):
        words = ["set confirm off", f"target extended-remote {self.link[1]}",
                 f"source {ROOT / 'gdb' / 'fwprof.gdb'}", *commands, "monitor resume", "disconnect"]
        environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        return subprocess.run(
            ["gdb-multiarch", "-batch", "-nx", *(f"--eval-command={word}" for word in words),
             self.chip.elf], env=environment, text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=300).stdout


@contextmanager
def connected(kind="counted", link="dap"):
    with Chip(build_scenario(*KINDS[kind]), semihosting=1) as chip:
        chip.run(100000)
        if link == "dap":
            yield Board(chip, ["--dap", chip.dap_address])
            return
        with OpenOcd(chip) as server:
            address = server.gdb_address if link == "gdb" else server.tcl_address
            yield Board(chip, [f"--{link}", address])


@pytest.mark.parametrize("kind, link", [("counted", "dap"), ("counted", "openocd"),
                                        ("counted", "gdb"), ("timed", "dap"), ("ecos", "dap")])
def test_fetch_and_clear(kind, link):
    with connected(kind, link) as board:
        for command in ("fetch", "clear"):
            assert "has not started" in board.command(command, status=1)
        board.start()
        board.work(10)
        assert board.fetch() == {"once": 10, "thrice": 30}
        board.work(5)
        assert board.fetch("--clear") == {"once": 15, "thrice": 45}
        assert "since the last clear" in board.command("fetch", status=1)
        assert counts(report()) == {"once": 15, "thrice": 45}
        board.work(7)
        board.command("clear")
        board.work(2)
        assert board.fetch() == {"once": 2, "thrice": 6}
        assert not board.chip.stats()["halted"]


@pytest.mark.parametrize("kind", ["counted", "ecos"])
def test_the_gdb_commands(kind):
    with connected(kind, "gdb") as board:
        assert board.gdb("fwprof_fetch", "fwprof_clear").count("has not started") == 2
        board.start()
        board.work(10)
        assert "cleared" in board.gdb("fwprof_dump")
        assert counts(report()) == {"once": 10, "thrice": 30}
        assert gprof(board.chip.elf, "gmon.out")[1] == {"once": 10, "thrice": 30}
        said = board.gdb("fwprof_dump")
        assert "since the last clear" in said and "cleared;" not in said
        board.work(3)
        board.gdb("set language asm", f"fwprof_fetch {board.chip.elf}", "fwprof_clear")
        assert counts(report()) == {"once": 3, "thrice": 9}
        board.work(1)
        assert board.fetch() == {"once": 1, "thrice": 3}


def test_memory_is_read_however_gdb_saves_it():
    with connected(link="gdb") as board:
        board.start()
        board.work(4)
        board.gdb(*(f"dump {form} value {form} memory" for form in ("binary", "ihex", "srec")),
                  "dump binary memory ram 0x20000001 0x20008000",
                  "pipe x/1024xw memory | cat > words", "pipe x/4096xb memory | cat > bytes")
        for name in ("binary", "ihex", "srec", "ram", "words", "bytes"):
            fwprof("import", board.chip.elf, name, *["--format", "memory"] * (name == "bytes"))
            assert counts(report()) == {"once": 4, "thrice": 12}, name
        Path("short").write_bytes(Path("binary").read_bytes()[:2000])
        refused = fwprof("import", board.chip.elf, "short", status=1)
        assert "save the whole block, of 4096" in refused.stderr


def test_nothing_is_cleared_unless_the_file_was_written():
    with connected() as board:
        board.start()
        assert "counted no calls" in board.command("fetch", status=1)
        board.work(10)
        assert "No space" in board.command("fetch", "--clear", "-o", "/dev/full", status=1)
        assert board.fetch() == {"once": 10, "thrice": 30}


def test_fetch_is_a_few_block_reads_and_may_leave_the_core_running():
    with connected() as board:
        board.start()
        board.work(1)
        board.chip.command("clear")
        assert board.fetch("--no-halt") == {"once": 1, "thrice": 3}
        fetching = board.chip.stats()
        assert fetching["halts"] == 0
        # Both commands connect and check the firmware. A packet carries up to 15 words.
        board.chip.command("clear")
        board.command("clear")
        assert fetching["packets"] - board.chip.stats()["packets"] < 1.5 * 1024 / 15


@pytest.mark.parametrize("kind", ["counted", "timed"])
def test_the_tables_hold_together_wherever_the_core_is_halted(kind):
    with connected(kind) as board:
        board.start()
        board.chip.write_word("rounds", 2**31)
        for turn in range(12):
            board.chip.run(20000 + 37 * turn)
            found = board.fetch(*["--clear"] * (turn % 3 == 0))
            assert set(found) == {"once", "thrice"}
            assert abs(found["thrice"] - 3 * found["once"]) <= 3
            if kind == "timed":
                result = report()
                own, total = column(result), column(result, "total")
                # Halted inside a hook, the tables may be one call apart.
                one_call = total["once"] / found["once"]
                assert abs(total["once"] - own["once"] - own["thrice"]) <= min(
                    one_call, 0.1 * total["once"])


@pytest.mark.parametrize("in_header, offset, value, message", [
    (False, ROOT_HEADER, 0xdeadbeef, "0xdeadbeef, is garbage"),
    (True, 0, 0, "overwritten"),
    (True, HEADER_SIZE, 0xfffffff0, "garbage"),
    (True, HEADER_CALL_SLOTS, 0x7fffffff, "garbage")])
def test_garbage_is_refused(in_header, offset, value, message):
    with connected() as board:
        board.start()
        board.work(1)
        root = board.chip.address("fwprof_root")
        board.chip.write_word((board.chip.word(root + ROOT_HEADER) if in_header else root) + offset,
                              value)
        assert message in board.command("fetch", status=1)
        assert message in board.command("clear", status=1)
        assert not Path("profile.fwprof").exists()


def test_ecos_overflow_and_garbage():
    with connected("ecos") as board:
        board.start()
        board.work(2)
        board.chip.write_word("profile_arc_overflow", 1)
        board.fetch()
        assert column(report()) | {"main": 0} == {"once": 2, "thrice": 6, "main": 0}
        assert "overflowed" in warnings(report())["dropped-calls"]
        board.chip.write_word("profile_arc_next", 0x7fffffff)
        assert "garbage" in board.command("fetch", status=1)


def test_ecos_without_a_call_graph():
    with connected("ecos-flat", "gdb") as board:
        board.start()
        board.work(2)
        board.command("fetch")
        assert column(report()) == {"once": 2, "thrice": 6}
        board.work(1)
        board.gdb("fwprof_fetch")
        assert column(report()) == {"once": 3, "thrice": 9}


def test_firmware_without_tables_is_told_so():
    elf = build_firmware("conformance/workload.c", profile="sample")
    assert "keeps no tables" in fwprof("fetch", elf, "--gdb", "1", status=1).stderr
