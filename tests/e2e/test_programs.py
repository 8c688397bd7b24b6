"""Runs the cmocka unit tests, and each fuzz target briefly from its seeds."""

import os
import subprocess

import pytest

from support.fwprof import BUILD, ROOT

FUZZ_RUNS = 3000


def names(pattern):
    return sorted(path.stem for path in (ROOT / "tests").glob(pattern))


def check(*command):
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-6000:]
    return result.stdout + result.stderr


@pytest.mark.parametrize("name", names("unit/test_*.c"))
def test_unit(name):
    assert "PASSED" in check(BUILD / "unit" / name)


@pytest.mark.parametrize("name", names("fuzz/fuzz_*.c"))
def test_fuzz(name, tmp_path):
    if not (BUILD / "fuzz").is_dir():
        pytest.skip("only the sanitized build has the fuzz targets")
    seeds = ROOT / "tests" / "fuzz" / "seeds" / name.removeprefix("fuzz_")
    assert any(seeds.iterdir())
    seconds = os.environ.get("FWPROF_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={FUZZ_RUNS}"]
    output = check(BUILD / "fuzz" / name, *length, "-timeout=60",
                   "-rss_limit_mb=1024", "-malloc_limit_mb=512", tmp_path, seeds)
    assert "DONE" in output
