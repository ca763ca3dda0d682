"""What the benchmarks share."""

import random
import time


def best_of(*jobs, rounds=7):
    """The shortest time of each job. The jobs take turns, so that a busy moment does not favour one."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for at, job in enumerate(jobs):
            started = time.perf_counter()
            job()
            best[at] = min(best[at], time.perf_counter() - started)
    return best


def made_up_words(seed=0):
    chance = random.Random(seed)
    while True:
        yield "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4))
