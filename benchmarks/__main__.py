"""Time boxscore beside its peers and print Markdown tables. Exits with 1 if any answers disagree."""

import argparse
import os
import platform
import sys
from dataclasses import replace

from benchmarks import suites, table
from benchmarks.harness import race

REHEARSAL_IMAGES = 20


def parse_arguments(known_suites, known_workloads):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(known_suites)}; default: all")
    parser.add_argument("--workloads", nargs="+", choices=known_workloads, help="default: each suite's own")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--skip-slow", action="store_true", help="leave out contenders that take minutes")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known_suites):
        parser.error(f"no suite is called {min(unknown)}; choose from {', '.join(known_suites)}")
    if arguments.repeats < 1 or arguments.seed < 0:
        parser.error("--repeats starts at 1 and --seed at 0")
    return arguments


def run_suite(suite, workloads, arguments):
    """Print a suite's table as it fills, and return whether all answers agreed."""

    def contenders(workload):
        return [each for each in suite.contenders(workload) if not (each.slow and arguments.skip_slow)]

    print(f"\n### {suite.__doc__.splitlines()[0].rstrip('.')}\n\n{table.header()}", flush=True)
    all_agree = True
    for workload in workloads:
        seeded = replace(workload, seed=arguments.seed)
        rehearsals = contenders(replace(seeded, images=REHEARSAL_IMAGES))
        for row, agrees in table.rows(workload.name, race(contenders(seeded), rehearsals, arguments.repeats)):
            print(row, flush=True)
            all_agree &= agrees
    return all_agree


def main():
    known_suites = suites.discover()
    known_workloads = {each.name: each for suite in known_suites.values() for each in suite.WORKLOADS}
    arguments = parse_arguments(known_suites, known_workloads)
    machine = f"{len(os.sched_getaffinity(0))} {platform.machine()} CPUs, Python {platform.python_version()}"
    print(f"{machine}, seed {arguments.seed}, repeats {arguments.repeats}. {table.LEGEND}")
    chosen = [known_workloads[name] for name in arguments.workloads or ()]
    agreed = [
        run_suite(known_suites[name], chosen or known_suites[name].WORKLOADS, arguments)
        for name in arguments.suites or known_suites
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
