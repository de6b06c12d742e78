"""The body of ci/faults, which has the usage."""

import argparse
import dataclasses
import itertools
import json
import re
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from hunt import BRIEF_STAGES, STAGES, Outcome, hunt
from mutants import shuffled_mutants
from scratch import Scratch, Unusable

ROW = "{:<52} {:<36} {:<8} {:>7} {:>5}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/faults", add_help=False, usage="see --help")
    parser.add_argument("--from", dest="caller", type=Path, required=True)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--mutants", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shard", default="1/1")
    parser.add_argument("patches", nargs="*", type=Path)
    arguments = parser.parse_args()
    shard = re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", arguments.shard)
    if shard is None or int(shard[1]) > int(shard[2]):
        parser.error("--shard takes I/N, with I from 1 to N")
    arguments.share = slice(int(shard[1]) - 1, None, int(shard[2]))
    if arguments.mutants < 0 or arguments.seed < 0 or (arguments.mutants and arguments.patches):
        parser.error("give patches or a positive number of --mutants, and no negative seed")
    arguments.stages = BRIEF_STAGES if arguments.mutants else STAGES
    arguments.patches = [(arguments.caller / patch).resolve() for patch in arguments.patches]
    for patch in arguments.patches:
        if not patch.is_file():
            parser.error(f"there is no file {patch}")
    return arguments


def mutant_patches(scratch: Scratch, seed: int, share: slice, folder: Path) -> Iterator[Path]:
    for index, mutant in list(enumerate(shuffled_mutants(scratch.root, seed)))[share]:
        patch = (
            folder / f"{index:03}-{mutant.file.parent.name}-{mutant.file.name}-{mutant.line}.patch"
        )
        patch.write_text(mutant.patch(scratch.root))
        yield patch


def score(
    scratch: Scratch, patches: Iterator[Path], arguments: argparse.Namespace, folder: Path
) -> Iterator[tuple[str, Outcome]]:
    for patch in patches:
        try:
            with scratch.planted(patch):
                outcome = hunt(scratch, arguments.stages, arguments.seed, folder / patch.stem)
        except Unusable as why:
            if not arguments.mutants:
                sys.exit(f"faults: {patch} does not apply or compile: {why}")
            # The compiler has caught it, which is no credit to the harness.
            patch.unlink()
            continue
        tasks = "-" if outcome.tasks is None else outcome.tasks
        print(
            ROW.format(
                patch.stem,
                outcome.oracle or "MISSED",
                outcome.preset,
                f"{outcome.seconds:.2f}",
                tasks,
            ),
            flush=True,
        )
        yield patch.stem, outcome


def summarize(outcomes: list[Outcome]) -> None:
    caught = [outcome for outcome in outcomes if outcome.oracle]
    print(f"\ncaught {len(caught)} of {len(outcomes)}")
    if caught:
        seconds = [outcome.seconds for outcome in caught]
        print(f"seconds: median {statistics.median(seconds):.2f}, most {max(seconds):.2f}")
    if tasks := [outcome.tasks for outcome in caught if outcome.tasks is not None]:
        print(
            f"tasks in {len(tasks)} shrunk cases: median {statistics.median(tasks):g}, most {max(tasks)}"
        )


def main() -> int:
    arguments = parse_arguments()
    checkout = Path.cwd()
    out = checkout / "build/faults"
    if arguments.share.step > 1:
        out /= str(arguments.share.start + 1)
    results = out / ("mutants" if arguments.mutants else "patches")
    scratch = Scratch(checkout, out / "scratch", arguments.compiler, arguments.jobs)
    for patch in arguments.patches:
        if results in patch.parents:
            sys.exit(f"faults: {results} is emptied by each run; move {patch.name} out of it")
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir(parents=True)

    # A harness that complained of everything would catch every fault.
    print("Building the scratch copy, and searching it without a fault", file=sys.stderr)
    try:
        clean = hunt(scratch, arguments.stages, arguments.seed, results / "clean")
    except Unusable as why:
        sys.exit(f"faults: the checkout does not build: {why}")
    if clean.oracle:
        sys.exit(f"faults: {clean.oracle} fails without any fault; see {results / 'clean'}")

    print(ROW.format("Fault", "Caught by", "Build", "Seconds", "Tasks"))
    if arguments.mutants:
        patches = mutant_patches(scratch, arguments.seed, arguments.share, results)
        count = len(range(arguments.mutants)[arguments.share])
    else:
        listed = (arguments.patches or sorted(checkout.glob("corpus/faults/*.patch")))[
            arguments.share
        ]
        patches, count = iter(listed), len(listed)
    outcomes = dict(itertools.islice(score(scratch, patches, arguments, results), count))
    rows = {name: dataclasses.asdict(outcome) for name, outcome in outcomes.items()}
    (results / "score.json").write_text(json.dumps(rows, indent=1) + "\n")
    summarize(list(outcomes.values()))
    return 0 if arguments.mutants or all(outcome.oracle for outcome in outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
