"""Ctrl-C and SIGTERM end a campaign, which still saves and says what it has done."""

import json
import os
import re
import signal
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support import COMMAND, Json, UsageTest

ENDLESS = 10**15


def catches_sigterm(process: int) -> bool:
    caught = re.findall(r"SigCgt:\s*(\w+)", Path(f"/proc/{process}/status").read_text())
    return bool(int(caught[0], 16) >> (signal.SIGTERM - 1) & 1)


class Interrupt(UsageTest):
    def start(self, words: list[str]) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            ["env", "--default-signal", COMMAND, *words, "--json"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.addCleanup(process.kill)
        return process

    def interrupted(self, words: str, number: int) -> Json:
        """SIGINT goes to the whole group, as from a terminal, and SIGTERM to the one process."""
        process = self.start(words.split())
        while process.poll() is None and not catches_sigterm(process.pid):
            os.sched_yield()
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        answer: Json = json.loads(process.communicate()[0])
        self.assertEqual(process.returncode, -number)
        return answer

    def test_a_search_says_how_far_it_got(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            answer = self.interrupted("search --seconds 1e8", number)
            self.assertEqual(answer["error"]["code"], "interrupted")
            self.assertIn(f"{answer['programs']} programs", answer["error"]["message"])
            self.assertIsNone(answer["case"])

    def test_a_shrink_saves_a_case_that_still_fails(self) -> None:
        self.write_failing_case("case.json")
        os.mkfifo(self.folder / "pipe")
        process = self.start("shrink pipe -o small.json".split())
        # It cannot be done before the signal, since it is still waiting for its case.
        with open(self.folder / "pipe", "wb") as pipe:
            os.killpg(process.pid, signal.SIGINT)
            pipe.write((self.folder / "case.json").read_bytes())
        answer = json.loads(process.communicate()[0])
        self.assertEqual((process.returncode, answer["tasks"]), (-signal.SIGINT, 5))
        self.assertEqual((answer["interrupted"], answer["repeats"]), (True, True))
        self.assertEqual(self.answer("replay small.json", 1)["oracle"], answer["oracle"])

    def test_an_interrupted_shard_does_not_pass_for_whole(self) -> None:
        words = f"parity program.json --random {ENDLESS} --jobs 2 --shard 1/1 --junit j.xml"
        answer = self.interrupted(words, signal.SIGTERM)
        self.assertEqual(answer["error"]["code"], "interrupted")
        skipped = ElementTree.parse(self.folder / "j.xml").findall(".//skipped")
        self.assertIn(f"{answer['programs']} programs", skipped[0].attrib["message"])
        (self.folder / "shard.json").write_text(json.dumps(answer))
        self.assertEqual(self.answer("merge shard.json", 2)["error"], answer["error"])

    def test_a_mismatch_is_saved_though_its_shrinking_is_cut_short(self) -> None:
        # The backend is always wrong, and interrupts the campaign when it is first asked.
        backend = "kill -INT $PPID; echo >> asked; echo {}; :"
        process = self.start(
            [
                "parity",
                "program.json",
                "--random",
                str(ENDLESS),
                "--junit",
                "j.xml",
                "--backend",
                backend,
            ]
        )
        answer = json.loads(process.communicate()[0])
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(answer["error"]["code"], "parity-mismatch")
        self.assertEqual((self.folder / "asked").read_text(), "\n")
        (finding,) = (self.folder / "lockstep-findings").iterdir()
        self.assertIn(finding.name, answer["mismatches"][0]["replay"])
        self.assertEqual(self.answer(f"run {finding}"), self.answer("run program.json"))
        self.assertEqual(len(ElementTree.parse(self.folder / "j.xml").findall(".//failure")), 1)


if __name__ == "__main__":
    unittest.main()
