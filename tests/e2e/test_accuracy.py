"""Sampled profiles of real programs, against their exact instruction counts."""

import pytest

from support import workloads
from support.emulation import exact, run
from support.fwprof import column, report, shares, warnings
from support.statistics import assert_within_ideal, error_points, ideal_error, share_margin

SAMPLES = 100_000
# A sample comes every 1,000 instructions.
RATE = 31_250
PROGRAMS = {"duktape": (workloads.duktape, 27), "images": (workloads.images, 28)}


@pytest.mark.parametrize("program", PROGRAMS)
def test_error_is_that_of_ideal_draws_for_each_of_three_seeds(program):
    workload, rounds = PROGRAMS[program]
    truth = column(exact(workload(rounds), "--flat"))
    seen = []
    for seed in [1, 2, 3]:
        run(workload(rounds, profile="sample", options=["--rate", RATE, "--seed", seed]))
        result = report()
        assert SAMPLES <= result["total"] < 1.1 * SAMPLES
        assert not any(result["losses"].values()) and not warnings(result)
        assert_within_ideal(column(result), truth)
        seen.append(column(result))
    assert seen[0] != seen[1] != seen[2] != seen[0]


def test_the_bound_would_catch_a_small_bias():
    truth = {f"f{rank}": 1 / rank for rank in range(1, 200)}
    biased = {**truth, "f1": truth["f1"] * 1.2}
    assert error_points(biased, truth) > ideal_error(truth, SAMPLES) > 1


def assert_totals_agree(sampled, truth):
    measured, expected = shares(sampled, "total"), shares(truth, "total")
    assert sum(share > 0.02 for share in expected.values()) >= 5
    strays = {name: (measured.get(name, 0), share) for name, share in expected.items()
              if abs(measured.get(name, 0) - share) > share_margin(share, sampled["total"], 4.5)}
    assert strays == {}


@pytest.mark.parametrize("workload, rounds", [(workloads.duktape, 3), (workloads.ledger, 15)])
def test_sampled_total_shares_agree_with_exact_ones(workload, rounds):
    run(workload(rounds, profile="stacks", options=["--rate", 5000]))
    sampled = report()
    assert sampled["total"] > 2000
    assert_totals_agree(sampled, exact(workload(rounds)))
