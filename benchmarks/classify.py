"""Time policy loading and the classification loop, as ratios within one run.

python benchmarks/classify.py [CORPUS.jsonl] [--profile]
"""

import argparse
import cProfile
import pstats
import re
import tempfile
import time
import tracemalloc
from collections import Counter
from pathlib import Path

from timing import best_of, made_up_words

import kmgrules
from kmgrules._policy.loading import load
from kmgrules._policy.policy import policy_from_json
from kmgrules._tuning.corpus import read_corpus

SAMPLE = Path(__file__).with_name("sample.jsonl")
WORDS = re.compile(r"[\w']+")
AWKWARD = {
    "prose": "The export drops some rows when the currency is empty, so always check the totals. ",
    "one run-on sentence of cues": "always never don't ever from now on, ",
    "a rule on every line": "Always run the tests before you commit.\n",
    "rules that guards cancel": "For now, always skip the suite until it works. ",
    "unclosed quotes and tags": "never \"a 'b “c `d <x ",
    "one long word": "a-",
    "Cyrillic": "всегда запускай тесты, always run them; ",
}


def unrelated_rules(folder, count):
    words = made_up_words()
    rules = (
        f'[trigger.extra-{n}]\nmatch = "<start> {next(words)} ({next(words)} | the) ..2 {next(words)} {{x}}"'
        for n in range(count)
    )
    path = Path(folder, "extra.toml")
    path.write_text("\n".join(rules))
    return kmgrules.load_policy(path)


def loop(rows, policy, folder):
    for text, previous in rows:
        kmgrules.evaluate(text, previous=previous, policy=policy, cwd=folder, home=folder)


def tokenise(rows):
    for text, _ in rows:
        WORDS.findall(text.lower())


def time_loading():
    started = time.perf_counter()
    stored = load([])._compiled.as_json
    cold = time.perf_counter() - started
    [cached] = best_of(lambda: policy_from_json(stored))
    print(f"loading and compiling: {cold * 1000:.0f} ms from TOML, {cold / cached:.0f} times faster from the cache")


def time_loop(rows, folder):
    larger = unrelated_rules(folder, 1000)
    base, own, more = best_of(
        lambda: tokenise(rows), lambda: loop(rows, None, folder), lambda: loop(rows, larger, folder)
    )
    print(f"evaluate: {own / len(rows) * 1e6:.1f} µs a message, {own / base:.2f} times tokenising")
    print(f"with 1,000 unrelated rules: {more / own:.2f} times that")


def time_growth(folder):
    print("cost a byte at 1 MB over that at 10 KB (1 is linear):")
    for name, unit in AWKWARD.items():
        costs = []
        for size in (10_000, 1_000_000):
            rows = [("Never push. " + unit * (size // len(unit.encode())), "")]
            [seconds] = best_of(lambda rows=rows: loop(rows, None, folder), rounds=5 if size < 100_000 else 1)
            tracemalloc.start()
            loop(rows, None, folder)
            costs.append((seconds / size, tracemalloc.get_traced_memory()[1] / size))
            tracemalloc.stop()
        (small_time, small_memory), (large_time, large_memory) = costs
        print(
            f"  {name}: time {large_time / small_time:.2f}, memory {large_memory / small_memory:.2f}"
            f" ({large_time * 1e6:.1f} s, {large_memory:.0f} MB)"
        )


def profile(rows, folder):
    with cProfile.Profile() as profiler:
        loop(rows, None, folder)
    stages = Counter()
    for (file, _, _), (_, _, own, _, callers) in pstats.Stats(profiler).stats.items():
        # Time in a built-in function belongs to the module that called it.
        for place, seconds in [(caller[0], c[2]) for caller, c in callers.items()] if file == "~" else [(file, own)]:
            stages[Path(place).stem if "kmgrules" in place else "other"] += seconds
    print("share of the loop, by stage:")
    for stage, seconds in stages.most_common(14):
        print(f"  {seconds / stages.total():4.0%} {stage}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=SAMPLE)
    parser.add_argument("--profile", action="store_true", help="show the loop by stage, and skip the growth test")
    arguments = parser.parse_args()
    rows = [(row.text, row.previous) for row in read_corpus(arguments.corpus) for _ in range(round(row.weight))]
    with tempfile.TemporaryDirectory() as folder:
        time_loading()
        time_loop(rows, folder)
        if arguments.profile:
            profile(rows, folder)
        else:
            time_growth(folder)


if __name__ == "__main__":
    main()
