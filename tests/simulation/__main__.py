"""The long run, and the replay of one seed."""

import argparse
import os
import sys
import time
from collections import Counter
from multiprocessing import Pool

from tests.simulation.cases import CASES, cases_in
from tests.simulation.schedule import simulate

CHUNK = 1000


def run_chunk(seeds):
    cases = Counter()
    for verdict in map(simulate, seeds):
        if verdict.failure:
            return len(seeds), cases, str(verdict)
        cases.update(cases_in(verdict.evidence))
    return len(seeds), cases, None


def run_many(seeds, jobs):
    began, done, reached = time.monotonic(), 0, Counter()
    with Pool(jobs) as pool:
        chunks = (seeds[at : at + CHUNK] for at in range(0, len(seeds), CHUNK))
        for count, cases, failure in pool.imap(run_chunk, chunks):
            if failure:
                print(f"\n{failure}")
                return 1
            done, reached = done + count, reached + cases
            if sys.stderr.isatty() or done % (50 * CHUNK) == 0:
                print(f"{done:,} of {len(seeds):,}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)
    seconds = time.monotonic() - began
    print(*(f"{reached[name]:9,}  {name}" for name in CASES), sep="\n")
    print(f"{done:,} schedules kept every promise: {seconds:.0f} s, {done / seconds:.0f} a second, --jobs {jobs}")
    return 0


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description="Checks the promises under faults.")
    parser.add_argument("--schedules", type=positive, default=10_000, help="how many to run (default: 10000)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--jobs", type=positive, default=os.cpu_count(), help="processes (default: one a core)")
    parser.add_argument("--seed", type=int, help="replay this one schedule and print its transcript")
    options = parser.parse_args()
    if options.seed is None:
        return run_many(range(options.first, options.first + options.schedules), options.jobs)
    verdict = simulate(options.seed)
    print(verdict)
    return int(bool(verdict.failure))


if __name__ == "__main__":
    sys.exit(main())
