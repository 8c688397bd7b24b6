"""Runs the fwprof under test, and builds firmware for it."""

import fcntl
import hashlib
import json
import os
import socket
import subprocess
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("FWPROF_BUILD", "build/dev")
FWPROF = Path(os.environ.get("FWPROF_PROGRAM", BUILD / "fwprof"))
FIRMWARE = ROOT / "tests" / "firmware"
FIXTURES = ROOT / "tests" / "fixtures"
CACHE = ROOT / "build" / "firmware"
SHARED_DATA = ROOT.parent / "shared" / "data"

# A sanitizer's finding must not pass for the exit status 1 that a test expects.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ.pop("COLUMNS", None)


def fwprof(*arguments, status=0, timeout=300, **options):
    """Runs fwprof and checks its exit status, unless that is None. Gives the finished process."""
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    result = subprocess.run([FWPROF, *map(str, arguments)], capture_output=True, text=True,
                            errors="replace", timeout=timeout, **options)
    assert status in (None, result.returncode), (
        f"fwprof {arguments} exited with {result.returncode}:\n{result.stderr[-4000:]}")
    return result


def report(*arguments):
    """The object that `report --json` prints."""
    result = json.loads(fwprof("report", "--json", *arguments).stdout)
    assert sum(row["self"] for row in result["rows"]) == result["total"]
    return result


def column(result, key="self"):
    """One column of a report by name; rows of one name are added up."""
    values = {}
    for row in result["rows"]:
        if row[key] is not None:
            values[row["name"]] = values.get(row["name"], 0) + row[key]
    return values


def shares(result, key="self"):
    """The same, as fractions of the total."""
    return {name: value / result["total"] for name, value in column(result, key).items()}


def by_address(*arguments):
    """Each address's own weight, in the report of those arguments."""
    rows = column(report("--by", "address", *arguments))
    return {int(name, 16): weight for name, weight in rows.items() if weight}


def warnings(result):
    """A report's warnings by code."""
    return {warning["code"]: warning["text"] for warning in result["warnings"]}


def digest(*parts):
    """A short hash of values; of a path that is a file, its content counts too."""
    state = hashlib.sha256()
    for part in parts:
        state.update(f"{part}\0".encode())
        if isinstance(part, Path) and part.is_file():
            state.update(part.read_bytes())
    return state.hexdigest()[:16]


def cached(name, key, make):
    """The path of a file that `make(path)` writes once for each key, even across processes."""
    folder = CACHE / key
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / name
    done = folder / f"{name}.done"
    with open(folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            make(path)
            done.touch()
    return path


@cache
def target_code_digest():
    """Changes with anything that tools/build-firmware reads, beside the program's sources."""
    folders = [ROOT / "runtime", ROOT / "boards"]
    return digest(*sorted(path for folder in folders for path in folder.rglob("*")),
                  *sorted(FIRMWARE.rglob("*.h")), *sorted((ROOT / "tools").glob("build*")))


def build_firmware(*sources, board="mps2-an385", profile="none", options=(), flags=()):
    """The ELF from tools/build-firmware, cached. Relative sources are in tests/firmware."""
    paths = [FIRMWARE / source for source in sources]
    words = ["--board", board, "--profile", profile, *map(str, options)]

    def make(elf):
        result = subprocess.run(
            [ROOT / "tools" / "build-firmware", *words, "-o", elf, *paths,
             *(["--", *map(str, flags)] if flags else [])], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    key = digest(target_code_digest(), *paths, *words, *flags)
    return cached(f"{paths[0].stem}.elf", key, make)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, timeout=120):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value
