"""A profile far larger than a screen."""

import random

from support.capture_file import Capture


def many_stacks(count, functions=5000):
    """That many distinct stacks, from 2 to 25 deep, in a random program."""
    chance = random.Random(1)
    capture = Capture()
    places = [capture.place((f"function_{number}", f"unit_{number // 50}.c", 10 * number + 1,
                             10 * number + 2)) for number in range(functions)]
    callees = {place: chance.sample(places, 8) for place in places}
    likelihoods = [50, 70, 82, 89, 94, 97, 99, 100]
    stacks = set()
    while len(stacks) < count:
        stack = places[:1]
        for turn in chance.choices(range(8), cum_weights=likelihoods,
                                   k=1 + int(chance.triangular(0, 24, 6))):
            stack.append(callees[stack[-1]][turn])
        if tuple(stack) not in stacks:
            stacks.add(tuple(stack))
            capture.sample(stack, int(chance.paretovariate(1.5)))
    return capture
