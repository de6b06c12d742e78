"""Runs the generative harness on a scratch copy until it finds something."""


import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from scratch import Scratch

SEARCH = "lockstep_search"
FUZZ_TARGETS = "lockstep_random_inputs"
# Nothing else reaches runtime/pto.
SOURCES = ("sources",)
# Beyond its search, a stage may spend this long on shrinking before it counts as hung.
GRACE_SECONDS = 30


@dataclass(frozen=True)
class Stage:
    preset: str
    program: str
    seconds: int
    # Of the fuzz targets. With none, they all share the time.
    targets: tuple[str, ...] = ()


# Cheap builds come first, since most faults need no other.
STAGES = (
    Stage("release", SEARCH, 5),
    Stage("release", FUZZ_TARGETS, 7),
    Stage("release", FUZZ_TARGETS, 3, SOURCES),
    Stage("release", SEARCH, 20),
    Stage("asan", SEARCH, 10),
    Stage("asan", FUZZ_TARGETS, 8),
    Stage("tsan", SEARCH, 7),
)


# Mutants are many, and some change nothing, so each gets less.
BRIEF_STAGES = (
    Stage("release", SEARCH, 1),
    Stage("release", FUZZ_TARGETS, 5),
    Stage("release", FUZZ_TARGETS, 3, SOURCES),
    Stage("release", SEARCH, 6),
)


@dataclass
class Outcome:
    # Empty if nothing was found.
    oracle: str = ""
    preset: str = ""
    seconds: float = 0
    # Of the shrunk case. A fuzz target's input has none.
    tasks: int | None = None


def sanitizer_in(log: str) -> str:
    found = re.search(r"(\w+Sanitizer): ([\w-]+(?: race)?)", log)
    return f"{found[1]} {found[2]}" if found else ""


def run_stage(scratch: Scratch, stage: Stage, seed: int, folder: Path) -> Outcome:
    program = scratch.build(stage.preset, stage.program)
    arguments = ["--seconds", str(stage.seconds), "--seed", str(seed)]
    arguments += ["--findings", str(folder), *stage.targets]
    folder.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    done = subprocess.run(
        ["timeout", "--kill-after=5", str(stage.seconds + GRACE_SECONDS), program, *arguments],
        cwd=scratch.root,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    seconds = min(time.monotonic() - start, stage.seconds)
    log = done.stdout + done.stderr
    with (folder / "log").open("a") as file:
        print(f"==> {stage}, seed {seed}: status {done.returncode}\n{log}", file=file)
    if done.returncode == 0:
        return Outcome(seconds=seconds)
    if done.returncode == 2:
        raise RuntimeError(f"{program.name} was used wrongly: {log}")
    found = re.match(r"FAILED (\S+) after ([\d.]+) s(?:, shrunk to (\d+) tasks)?", done.stdout)
    if found is None:
        cause = sanitizer_in(log) or ("hang" if done.returncode == 124 else "crash")
        return Outcome(cause, stage.preset, seconds)
    if stage.program == FUZZ_TARGETS:
        return Outcome(f"fuzz_{found[1]}", stage.preset, float(found[2]))
    return Outcome(found[1], stage.preset, float(found[2]), int(found[3]))


def hunt(scratch: Scratch, stages: tuple[Stage, ...], seed: int, folder: Path) -> Outcome:
    """The seconds are those of all stages up to the find. Building and shrinking do not count."""
    spent = 0.0
    for index, stage in enumerate(stages):
        outcome = run_stage(scratch, stage, seed * len(STAGES) + index, folder)
        spent = outcome.seconds = spent + outcome.seconds
        if outcome.oracle:
            break
    return outcome
