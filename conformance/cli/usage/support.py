"""Runs the real `lockstep`, which LOCKSTEP_COMMAND names, in a scratch folder, as users do."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
COMMAND = Path(os.environ["LOCKSTEP_COMMAND"]).resolve()
Json = dict[str, Any]
Finished = subprocess.CompletedProcess[str]

# Examples run as they are, but for their sizes and for what this machine may lack.
SMALLER = {
    r"--random \d+": "program.json --random 3",
    r"--seconds \d+": "--seconds 0.05",
    r"-I \S*pto-isa --cxx \S+": "",
}


def smaller(example: str) -> str:
    for pattern, replacement in SMALLER.items():
        example = re.sub(pattern, replacement, example)
    return example


def tensor(name: str, direction: str = "inout", **members: Any) -> Json:
    return {"name": name, "dtype": "f32", "shape": [2], "direction": direction, **members}


class UsageTest(unittest.TestCase):
    """The folder starts with a valid `program.json`."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="lockstep-"))
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(ROOT / "corpus/examples/vector.json", self.folder / "program.json")
        self.environment = {
            **{key: value for key, value in os.environ.items() if key != "LOCKSTEP_FINDINGS"},
            "PATH": f"{COMMAND.parent}:{os.environ['PATH']}",
            "LOCKSTEP_CACHE": str(COMMAND.parent.parent / "test-cache"),
        }

    def shell(self, script: str) -> Finished:
        return subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )

    def answer(self, words: str, status: int = 0, before: str = "") -> Json:
        """What `lockstep WORDS --json` prints. `before` goes ahead of it in the shell."""
        finished = self.shell(f"{before} lockstep {words} --json")
        self.assertEqual(finished.returncode, status, (words, finished.stdout, finished.stderr))
        answer: Json = json.loads(finished.stdout)
        return answer

    def write(self, name: str, **members: Any) -> None:
        (self.folder / name).write_text(json.dumps({"version": 1, **members}))

    def write_failing_case(self, name: str) -> None:
        """The interpreter has no timeout, so with this one any kernel that runs is a mismatch."""
        run = {"arch": "a2a3", "runtime": "hbg", "seed": 1, "kernel_timeout_ns": 1}
        program = json.loads((self.folder / "program.json").read_text())
        case = {"case_version": 1, "trials": [{"runs": [run], "program": program}]}
        (self.folder / name).write_text(json.dumps(case))

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
