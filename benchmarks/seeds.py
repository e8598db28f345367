"""Run the suite under many seeds, as `twinlens check --seed N` does, and count its false alarms."""

import argparse
from collections import Counter

from joblib import Parallel, delayed

from twinlens.harness import Hardware, Verdict, check
from twinlens.reports.text import complaints


def runs(options):
    """In the order of their seeds. The cases of each are spread over the pool or the cluster."""
    hardware = Hardware(scheduler=options.scheduler)
    seeds = range(options.first, options.first + options.count)
    jobs = (delayed(check)(options.targets, seed=seed, hardware=hardware) for seed in seeds)
    return Parallel(options.at_once, backend="threading", return_as="generator")(jobs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a trusted Dask cluster")
    parser.add_argument("--at-once", type=int, default=1, help="seeds, to fill a large cluster")
    parser.add_argument("targets", nargs="*", metavar="CASE", help="default: the suite")
    options = parser.parse_args()
    if options.at_once > 1 and not options.scheduler:
        parser.error("--at-once needs --scheduler")
    verdicts = Counter()
    for run in runs(options):
        verdicts[str(run.verdict)] += 1
        print(f"seed {run.seed}: {run.verdict} in {run.seconds:.0f} s", flush=True)
        for result in run.results:
            if result.verdict != Verdict.PASS:
                print(*(f"    {result.name}: {line}" for line in complaints(result)), sep="\n")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return verdicts[Verdict.FAIL] > options.count / 50


if __name__ == "__main__":
    raise SystemExit(int(main()))
