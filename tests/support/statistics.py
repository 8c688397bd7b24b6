"""Judges a sampled profile against exact counts, by what ideal random draws would give.

Profiles here are dictionaries from a name to a weight, as `column` gives them.
"""

import math

import numpy

DRAWS = 10000


def as_shares(weights):
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


def error_points(measured, exact):
    """The total variation distance, in percentage points."""
    one, other = as_shares(measured), as_shares(exact)
    return 50 * sum(abs(one.get(name, 0) - other.get(name, 0)) for name in {*one, *other})


def ideal_errors(exact, samples):
    """The errors of many ideal draws of that many samples."""
    shares = numpy.array(sorted(as_shares(exact).values()))
    draws = numpy.random.default_rng(1).multinomial(samples, shares, size=DRAWS)
    return 50 * numpy.abs(draws / samples - shares).sum(axis=1)


def ideal_error(exact, samples, percentile=99.9):
    return float(numpy.percentile(ideal_errors(exact, samples), percentile))


def assert_within_ideal(measured, exact, percentile=99.9):
    samples = sum(measured.values())
    error, limit = error_points(measured, exact), ideal_error(exact, samples, percentile)
    one, other = as_shares(measured), as_shares(exact)
    worst = sorted({*one, *other}, key=lambda name: -abs(one.get(name, 0) - other.get(name, 0)))
    assert error <= limit, (
        f"{error:.2f} points of error in {samples} samples, where ideal draws stay within "
        f"{limit:.2f}: " + ", ".join(f"{name} {one.get(name, 0):.2%} for {other.get(name, 0):.2%}"
                                     for name in worst[:5]))


def share_margin(share, samples, deviations=4.0):
    """How far an ideal estimate of one share strays. The last term covers very small counts."""
    return deviations * math.sqrt(share * (1 - share) / samples) + deviations / samples
