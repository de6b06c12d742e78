"""A copy of the checkout in which faults are planted and built."""

import contextlib
import filecmp
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path


class Unusable(Exception):
    """The patch does not apply, or does not compile."""


class Scratch:
    """Keeps its builds between faults and between runs, so only what changed is compiled."""

    def __init__(self, checkout: Path, root: Path, compiler: str, jobs: int) -> None:
        self.root = root
        self._compiler = compiler
        self._jobs = jobs
        self._configured: set[str] = set()
        self._copy_from(checkout)

    def _copy_from(self, checkout: Path) -> None:
        listing = subprocess.check_output(
            ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=checkout
        )
        names = {Path(os.fsdecode(name)) for name in listing.split(b"\0") if name}
        names = {name for name in names if (checkout / name).is_file()}
        for name in names:
            copy = self.root / name
            if not copy.exists() or not filecmp.cmp(checkout / name, copy, shallow=False):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(checkout / name, copy)
        for folder in {name.parts[0] for name in names}:
            for copy in (self.root / folder).rglob("*"):
                if copy.is_file() and copy.relative_to(self.root) not in names:
                    copy.unlink()
        # Without a repository of its own, `git apply` would look for the files in the checkout's.
        self._run(["git", "init", "--quiet"])

    def _run(self, command: list[str]) -> None:
        done = subprocess.run(
            command,
            cwd=self.root,
            text=True,
            errors="replace",
            check=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if done.returncode != 0:
            lines = done.stdout.splitlines() or [f"{command[0]} failed"]
            raise Unusable(next((line for line in lines if "error" in line), lines[-1]))

    @contextlib.contextmanager
    def planted(self, patch: Path) -> Iterator[None]:
        self._run(["git", "apply", str(patch)])
        try:
            yield
        finally:
            self._run(["git", "apply", "--reverse", str(patch)])

    def build(self, preset: str, target: str) -> Path:
        """Returns the program."""
        if preset not in self._configured:
            self._run(
                [
                    "cmake",
                    "--preset",
                    preset,
                    "-DLOCKSTEP_TESTS=OFF",
                    "-DLOCKSTEP_WERROR=OFF",
                    "-DCMAKE_UNITY_BUILD=ON",
                    f"-DCMAKE_CXX_COMPILER={self._compiler}",
                    "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
                ]
            )
            self._configured.add(preset)
        folder = self.root / "build" / preset
        self._run(["cmake", "--build", str(folder), "-j", str(self._jobs), "--target", target])
        return folder / "bin" / target
