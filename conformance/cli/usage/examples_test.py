"""Builds and runs the manual's code blocks. "Changing the manual" in docs/extending.md has the rules.

The blocks of a page run in order, in one scratch folder. LOCKSTEP_COMPILE is the compiler with its
flags, and LOCKSTEP_LINK what follows the source; both are words for the shell.
"""

import json
import os
import re
import unittest
from pathlib import Path

from pages import PAGES, Block, blocks
from support import COMMAND, ROOT, UsageTest, smaller

COMPILE = os.environ["LOCKSTEP_COMPILE"]
LINK = os.environ["LOCKSTEP_LINK"]


def squeezed(text: str) -> str:
    """Pages wrap and indent as they like."""
    return "".join(text.split())


class Examples(UsageTest):
    def setUp(self) -> None:
        """The folder looks like a built checkout, with `program.json` and a scene's sources."""
        super().setUp()
        (self.folder / "corpus").symlink_to(ROOT / "corpus")
        (self.folder / "build/release").mkdir(parents=True)
        (self.folder / "build/release/bin").symlink_to(COMMAND.parent)
        for name in ("orchestration", "aic", "aiv"):
            (self.folder / name).symlink_to(ROOT / "corpus/sources/bgemm" / name)

    def succeed(self, script: str) -> str:
        finished = self.shell(f"set -euo pipefail\n{script}")
        self.assertEqual(finished.returncode, 0, finished.stdout + finished.stderr)
        return finished.stdout

    def assert_shows(self, shown: str, printed: str) -> None:
        pattern = ".*".join(re.escape(part) for part in squeezed(shown).split("..."))
        if not re.fullmatch(pattern, squeezed(printed)):
            self.fail(f"The page shows:\n{shown}\nIt prints:\n{printed}")

    def try_session(self, block: Block) -> None:
        before, *exchanges = re.split(r"^\$ ", block.text, flags=re.M)
        self.assertEqual(before, "", "a session starts with a command")
        for exchange in exchanges:
            command, _, shown = exchange.partition("\n")
            finished = self.shell(f"exec 2>&1\n{smaller(command)}")
            self.assert_shows(shown, finished.stdout)
            fails = re.search(r'^error\[|"ok": false', shown, re.M) is not None
            self.assertEqual(finished.returncode != 0, fails, f"the exit status of {command}")

    def try_program(self, block: Block) -> None:
        (self.folder / "example.cpp").write_text(block.text, encoding="utf-8")
        self.succeed(f"{COMPILE} example.cpp {LINK} -o example")
        printed = self.succeed("./example")
        if "gtest/gtest.h" in block.text:
            self.assertRegex(printed, r"PASSED +\] [1-9]")
        else:
            self.assert_shows("\n".join(re.findall(r"// Prints (.*)", block.text)), printed)

    def try_file(self, block: Block) -> None:
        name = block.detail if block.mark == "file" else "example.json"
        (self.folder / name).write_text(block.text, encoding="utf-8")
        if block.mark != "file":
            is_case = "case_version" in json.loads(block.text)
            self.succeed(f"lockstep {'replay' if is_case else 'run'} {name}")

    def try_block(self, block: Block, later: list[Block]) -> None:
        match block.mark, block.language:
            case "not run", _:
                pass
            case "excerpt", _:
                source = (ROOT / block.detail).read_text(encoding="utf-8")
                self.assert_shows(f"...{block.text}...", re.sub(r"// NOLINT.*", "", source))
            case "file", _:
                used = any(block.detail in other.text for other in later if not other.mark)
                self.assertTrue(used, "no later block uses this file")
                self.try_file(block)
            case "", "json":
                self.try_file(block)
            case "", "console":
                self.try_session(block)
            case "", "sh":
                self.succeed(smaller(block.text))
            case "", "cpp":
                self.try_program(block)
            case _:
                self.fail("this block cannot be run, and is not marked `<!-- not run: why -->`")

    def try_page(self, page: Path) -> None:
        found = list(blocks(page))
        for index, block in enumerate(found):
            with self.subTest(block.place):
                self.try_block(block, found[index + 1 :])


# A test for each page, so that `-k graphs` picks one.
for each in PAGES:
    setattr(Examples, f"test_{each.stem}", lambda self, page=each: self.try_page(page))

if __name__ == "__main__":
    unittest.main()
