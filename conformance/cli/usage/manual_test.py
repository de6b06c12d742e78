"""What the command says of itself, and what the manual says of it, is true."""

import contextlib
import os
import pty
import re
import subprocess
import unittest

from support import COMMAND, ROOT, UsageTest, smaller, tensor


class Manual(UsageTest):
    def subcommands(self) -> list[str]:
        listed = self.shell("lockstep --help").stdout.split("Subcommands:")[1].split("Examples:")[0]
        return re.findall(r"^  (\w+)", listed, re.M)

    def test_the_examples_in_every_help_run(self) -> None:
        self.write_failing_case("case.json")
        self.shell(
            "cp program.json first.json; cp program.json second.json; echo any > crash-1f0c;"
            "mkdir lockstep-findings; cp case.json lockstep-findings;"
            "lockstep export program.json -o .exported; cp .exported/*.{h,cpp} .;"
            "cp .exported/program.json scene.json"
        )
        for name in [*self.subcommands(), ""]:
            text = self.shell(f"lockstep {name} --help").stdout
            examples = re.findall(r"^  (lockstep .*)", text.split("Examples:")[1], re.M)
            self.assertTrue(any(line.startswith(f"lockstep {name}") for line in examples), name)
            for line in examples:
                finished = self.shell(smaller(line))
                self.assertEqual(
                    finished.returncode, int("case.json" in line), (line, finished.stderr)
                )

    def test_the_manual_lists_every_subcommand(self) -> None:
        table = (ROOT / "docs/command-line.md").read_text().split("\n## ")[0]
        rows = "".join(re.findall(r"^\| \[.*?\]", table, re.M))
        self.assertCountEqual(re.findall(r"`(\w+)", rows), self.subcommands())

    def test_the_page_of_errors_lists_exactly_the_codes(self) -> None:
        codes = set(
            re.findall(
                r'case ErrorCode::\w+:\s+return "(.*?)"',
                (ROOT / "runtime/base/error.cpp").read_text(),
            )
        )
        for header in (ROOT / "conformance").rglob("*.h"):
            for block in re.findall(r"namespace codes \{(.*?)\}", header.read_text(), re.S):
                codes |= set(re.findall(r'"(.*?)"', block))
        rows = re.findall(r"^\| `([a-z-]+)` \|(.*)\|$", (ROOT / "docs/errors.md").read_text(), re.M)
        self.assertEqual({code for code, _ in rows}, codes)
        for code, cells in rows:
            self.assertEqual([bool(cell.strip()) for cell in cells.split("|")], [True] * 3, code)

    def test_a_refused_task_is_shown_with_its_line(self) -> None:
        self.write("p.json", tensors=[tensor("x", fill=1)], tasks=["STEPS"])
        steps = """{"set": "x[0]", "value": 2}, {"dummy": {}},
            {"scope": {"tasks": [{"dummy": {}},\n  {"kernel": "rol", "args": ["x"]}]}}"""
        path = self.folder / "p.json"
        path.write_text(path.read_text().replace('"STEPS"', steps))
        self.assertIn("task 2 is at p.json:3:3", self.answer("run p.json", 1)["error"]["message"])

    def on_terminal(self, words: str, **variables: str) -> bytes:
        screen, terminal = pty.openpty()
        environment = self.environment | {"TERM": "xterm", "NO_COLOR": ""} | variables
        shown = b""
        with subprocess.Popen(
            [COMMAND, *words.split()],
            cwd=self.folder,
            env=environment,
            stdout=terminal,
            stderr=terminal,
        ):
            os.close(terminal)
            # Reading fails once the command has ended.
            with contextlib.suppress(OSError):
                while chunk := os.read(screen, 4096):
                    shown += chunk
        os.close(screen)
        return shown

    def test_colour_is_only_for_terminals_that_want_it(self) -> None:
        race = "check scratch-race.json"
        self.shell(f"cp '{ROOT}/corpus/check/scratch-race.json' .")
        for words, verdict in (("run absent", b"error[io-error]"), (race, b"error[race]")):
            self.assertIn(b"\x1b[1;31m" + verdict + b"\x1b[0m: ", self.on_terminal(words))
            self.assertNotIn(b"\x1b", self.on_terminal(words, NO_COLOR="1"))
            self.assertNotIn(b"\x1b", self.on_terminal(words, TERM="dumb"))
            self.assertNotIn(b"\x1b", self.on_terminal(words + " --json"))
            self.assertNotIn("\x1b", self.shell(f"lockstep {words} 2>&1").stdout)

    def test_long_work_shows_that_it_goes_on(self) -> None:
        self.assertIn(
            b"generated programs: 0 of 2", self.on_terminal("parity program.json --random 2")
        )
        screen, terminal = pty.openpty()
        environment = self.environment | {"TERM": "xterm"}
        # It reads until its input is closed.
        with subprocess.Popen(
            [COMMAND, "run", "/dev/stdin"], env=environment, stdin=subprocess.PIPE, stderr=terminal
        ):
            self.assertRegex(os.read(screen, 4096), rb"reading: \d+ s")
        os.close(terminal)
        os.close(screen)


if __name__ == "__main__":
    unittest.main()
