"""Feed each parser damaged files, and count what it uses, what it refuses, and the findings.

    fuzz.py                                    10,000 files for each parser
    fuzz.py OBJ PLY --count 500 --keep FOLDER  some parsers; keep a file for each kind of finding

Each parser runs in a process of its own, with 2 GB of address space and a time limit for each file.
A crash, a hang or a lack of memory is a finding too. It needs Linux.
"""

import argparse
import multiprocessing
import os
import resource
import signal
import tempfile
from collections import Counter
from pathlib import Path

from damage import PARSERS, REFUSED, USED, furnish, nth_input, outcome, write

MOST_MEMORY = 2 * 10**9  # [bytes]
MOST_SECONDS = 3  # Of CPU time for one file.
LONGEST_WAIT = 60  # [s]


def work(name, seed, indices, folder, ends):
    parents, pipe = ends
    parents.close()  # So that this process ends if its parent is killed.
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    sound = PARSERS[name].samples  # These pay for the imports.
    pipe.send({outcome(PARSERS[name], write(folder / one.name, one.whole)) for one in sound})
    for index in indices:
        file, data = nth_input(name, seed, index)
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # Its signal ends the process.
        pipe.send(outcome(PARSERS[name], write(folder / file, data)))


def outcomes(name, seed, count, folder):
    """Of each input in turn. After a crash, a new process goes on with the next."""
    done, context = 0, multiprocessing.get_context("fork")
    while done < count:
        ours, theirs = ends = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(name, seed, range(done, count), folder, ends))
        child.start()
        theirs.close()
        if (sound := ours.recv()) != {USED}:
            child.kill()
            raise SystemExit(f"{name}: the undamaged samples gave {sound}")
        try:
            while done < count and ours.poll(LONGEST_WAIT):
                yield ours.recv()
                done += 1
        except EOFError:
            child.join()
        child.kill()
        child.join()
        if done < count:
            hung = child.exitcode in (-signal.SIGPROF, -signal.SIGKILL)
            yield "a hang" if hung else f"a crash with the exit code {child.exitcode}"
            done += 1


def fuzz(name, options, folder):
    """Prints a parser's row and its findings, and returns how many there were."""
    counts, firsts, start = Counter(), {}, sum(os.times()[2:4])
    for index, result in enumerate(outcomes(name, options.seed, options.count, folder)):
        counts[result] += 1
        firsts.setdefault(result, index)
    used, refused, seconds = counts.pop(USED, 0), counts.pop(REFUSED, 0), sum(os.times()[2:4])
    print(
        f"{name:18} {used:7,} {refused:8,} {counts.total():9,} {seconds - start:7.0f}", flush=True
    )
    for finding, count in counts.most_common():
        print(f"    {count} x {finding}; first in input {firsts[finding]}", flush=True)
        if options.keep:
            file, data = nth_input(name, options.seed, firsts[finding])
            write(furnish(options.keep) / f"{name}-{firsts[finding]}{Path(file).suffix}", data)
    return counts.total()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parsers", nargs="*", help=", ".join(PARSERS))
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(PARSERS):
        parser.error(f"no parser is called {min(unknown)!r}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    print(f"{'parser':18} {'used':>7} {'refused':>8} {'findings':>9} {'CPU [s]':>7}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        names, scratch = options.parsers or PARSERS, furnish(Path(folder))
        return sum(fuzz(name, options, scratch) for name in names) > 0


if __name__ == "__main__":
    raise SystemExit(int(main()))
