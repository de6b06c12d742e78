"""Runs the generative harness on a scratch copy until it finds something."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from scratch import Scratch

SEARCH = "lockstep"
FUZZ_TARGETS = "lockstep_random_inputs"
# Beyond its search, a stage may spend this long on shrinking before it counts as hung.
GRACE_SECONDS = 30


@dataclass(frozen=True)
class Stage:
    preset: str
    program: str
    seconds: int


# Cheap builds come first, since most faults need no other.
STAGES = (
    Stage("release", SEARCH, 5),
    Stage("release", FUZZ_TARGETS, 7),
    Stage("release", SEARCH, 23),
    Stage("asan", SEARCH, 10),
    Stage("asan", FUZZ_TARGETS, 8),
    Stage("tsan", SEARCH, 7),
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
    if stage.program == SEARCH:
        arguments = ["search", *arguments, "--json"]
    folder.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    done = subprocess.run(
        ["timeout", "--kill-after=5", str(stage.seconds + GRACE_SECONDS), program, *arguments],
        cwd=scratch.root,
        env={**os.environ, "LOCKSTEP_FINDINGS": str(folder)},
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
    if stage.program == SEARCH and done.returncode == 1 and '"oracle"' in done.stdout:
        found = json.loads(done.stdout)
        return Outcome(found["oracle"], stage.preset, found["seconds"], found["tasks"])
    target = re.search(r"\bfuzz_\w+", log)
    cause = sanitizer_in(log) or {1: "", 124: "hang"}.get(done.returncode, "crash")
    oracle = " ".join(filter(None, [target[0] if target else stage.program, cause]))
    return Outcome(oracle, stage.preset, seconds)


def hunt(scratch: Scratch, seed: int, folder: Path) -> Outcome:
    """The seconds are those of all stages up to the find. Building and shrinking do not count."""
    spent = 0.0
    for index, stage in enumerate(STAGES):
        outcome = run_stage(scratch, stage, seed * len(STAGES) + index, folder)
        spent = outcome.seconds = spent + outcome.seconds
        if outcome.oracle:
            break
    return outcome
