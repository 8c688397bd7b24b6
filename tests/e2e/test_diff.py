"""`diff`, and its gate for CI."""

import json
import re

import numpy
import pytest

from support.capture_file import ASLEEP, Capture, flat
from support.fwprof import build_firmware, fwprof
from support.terminal import on_terminal


def diff(old, new, *options, status=0):
    files = old.save("old"), new.save("new")
    result = json.loads(fwprof("diff", *files, "--json", *options, status=status).stdout)
    result["by_name"] = {row["name"]: row for row in result["rows"]}
    return result


def exact(weights):
    return flat(weights, unit="instructions", method="exact")


def run(name, *flags, profile="none"):
    elf = build_firmware("gate.c", profile=profile, flags=flags)
    fwprof("run", elf, "--machine", "mps2-an385", "-o", name,
           *(["--exact"] if profile == "none" else []))
    return name


def test_a_two_percent_slowdown_fails_the_exact_gate():
    base, again, slower = run("base"), run("again"), run("slower", "-DEXTRA_PERCENT=2")
    assert "No row's cost changed" in fwprof("diff", base, again, "--fail-above", 0).stdout
    result = fwprof("diff", base, slower, "--fail-above", 1, status=3)
    assert re.search(r"grew by more than 1%: the total cost \(\+(1\.9|2\.0)", result.stderr)
    fwprof("diff", base, slower, "--fail-above", 2.5)
    fwprof("diff", slower, base, "--fail-above", 0)


def test_two_samplings_of_one_program_pass_the_gate():
    files = [run(f"seed{seed}", f"-DFWPROF_DITHER_SEED={seed}", profile="sample")
             for seed in (1, 2)]
    for old, new in files, files[::-1]:
        result = fwprof("diff", old, new, "--fail-above", 1, "--function", "checksum")
        assert "~ Within the sampling noise" in result.stdout


def test_chance_is_seldom_called_a_change_and_a_real_one_is():
    draw = numpy.random.default_rng(7)
    truth = numpy.full(1000, 1 / 1000)
    old, new = ({f"f{i}": int(count) for i, count in enumerate(draw.multinomial(10**6, truth))}
                for _ in range(2))
    new["f0"] += 300
    result = diff(flat(old), flat(new))
    assert result["rows"][0]["name"] == "f0" and result["rows"][0]["significant"]
    assert sum(row["significant"] for row in result["rows"]) <= 10


def test_cost_is_time_whatever_the_rates_and_sleep_is_left_out():
    old = flat({"work": 20_000}, rate=1000).sample("idle", 80_000, flags=ASLEEP)
    new = flat({"work": 60_000}, rate=2000).sample("idle", 140_000, flags=ASLEEP)
    result = diff(old, new, "--fail-above", 40, status=3)
    assert (result["unit"], result["failed"]) == ("seconds", True)
    assert [result["total"][key] for key in ("old", "new", "percent")] == [20, 30, 50]
    assert [result["by_name"]["work"][key] for key in ("old_share", "new_share")] == [0.2, 0.3]


def test_functions_match_across_folders_and_statics_stay_apart():
    old = exact({"init@v1|uart.c": 10, "init@v1|spi.c": 20, "moved@v1|a.c": 5, "gone": 1})
    new = exact({"init@v2|spi.c": 25, "init@v2|uart.c": 10, "moved@v2|b.c": 7, "fresh": 3})
    rows = diff(old, new)["rows"]
    assert [(row["name"], row["old"], row["new"]) for row in rows] == [
        ("init", 20, 25), ("fresh", 0, 3), ("moved", 5, 7), ("gone", 1, 0), ("init", 10, 10)]
    assert rows[1]["percent"] is None
    text = on_terminal("diff", "old", "new", NO_COLOR="1")
    assert re.search(r" gone .* gone\n", text) and re.search(r" new .* fresh\n", text)
    assert max(map(len, text.splitlines())) <= 80


def test_a_named_function_is_gated_with_its_callees():
    def program(cost):
        return (Capture("instructions", has_stacks=1).sample(["main", "parse", "copy"], cost)
                .sample(["main", "other"], 100_000 - cost))
    diff(program(1000), program(1100), "--fail-above", 5)
    diff(program(1000), program(1100), "--fail-above", 5, "--function", "parse", status=3)
    result = fwprof("diff", "old", "new", "--fail-above", 5, "--function", "pares", status=1)
    assert "neither capture has a function named 'pares'" in result.stderr


def test_a_gated_function_is_named_as_for_annotate():
    old, new = ({"dsp::crc(int)": cost, "crc@a.c": 9, "main": 900 - cost} for cost in (10, 20))
    diff(exact(old), exact(new), "--fail-above", 5, "--function", "dsp::crc", status=3)
    diff(exact(old), exact(new), "--fail-above", 5, "--function", "a.c:crc")


@pytest.mark.parametrize("new, cause", [
    (exact({"f": 1}), "counts samples and the new one instructions"),
    (flat({"f": 1}, rate=0), "has no rate"),
    (flat({}).call("main", "f", 1), "no samples to compare")])
def test_captures_that_cannot_be_compared(new, cause):
    assert cause in fwprof("diff", flat({"f": 1}).save("old"), new.save("new"), status=1).stderr
