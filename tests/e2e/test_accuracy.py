"""Sampled profiles of real programs, against their exact instruction counts."""

import pytest

from support import workloads
from support.emulation import exact, run
from support.fwprof import column, report, warnings
from support.statistics import assert_within_ideal, error_points, ideal_error

SAMPLES = 100_000
# A sample comes every 1,000 instructions.
RATE = 31_250
PROGRAMS = {"duktape": (workloads.duktape, 27), "images": (workloads.images, 28)}


@pytest.mark.parametrize("program", [pytest.param("duktape", marks=pytest.mark.slow), "images"])
def test_error_is_that_of_ideal_draws_for_each_of_three_seeds(program):
    workload, rounds = PROGRAMS[program]
    truth = column(exact(workload(rounds), "--flat"))
    seen = []
    for seed in [1, 2, 3]:
        run(workload(rounds, profile="sample", options=["--rate", RATE, "--seed", seed]))
        result = report()
        assert SAMPLES <= result["total"] < 1.1 * SAMPLES
        # So high a rate costs about as much as that warning allows.
        assert not any(result["losses"].values()) and set(warnings(result)) <= {"high-overhead"}
        assert_within_ideal(column(result), truth)
        seen.append(column(result))
    assert seen[0] != seen[1] != seen[2] != seen[0]


def test_the_bound_would_catch_a_small_bias():
    truth = {f"f{rank}": 1 / rank for rank in range(1, 200)}
    biased = {**truth, "f1": truth["f1"] * 1.2}
    assert error_points(biased, truth) > ideal_error(truth, SAMPLES) > 1
