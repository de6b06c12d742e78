"""A write that fails is reported, leaves no part of a file and loses no file."""

import json
import os
import subprocess
import unittest

from support import COMMAND, UsageTest, tensor

# A limit on file size fails a write as a full disk does.
NO_ROOM = "ulimit -f 0;"
# Each writes the file that takes the place of {}.
WRITERS = [
    *(f"run program.json --{flag} {{}}" for flag in ("trace", "deps", "dot", "stats", "pmu")),
    "check program.json --sarif {}",
    "report program.json -o {}",
    "pack program.json -o {}",
    "parity program.json --junit {}",
    "merge shard.json --junit {}",
    "report --case case.json -o {}",
    "shrink case.json --seconds 0.01 -o {}",
]


class Writing(UsageTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_failing_case("case.json")
        self.shell("lockstep parity program.json --shard 1/1 --json > shard.json")

    def expect_nothing_changed(self, script: str, cause: str) -> None:
        before = self.files()
        finished = self.shell(script)
        self.assertIn(finished.returncode, (1, 2), script)
        self.assertIn(cause, finished.stdout + finished.stderr, script)
        self.assertEqual(self.files(), before, script)

    def test_each_file_survives_a_full_disk(self) -> None:
        (self.folder / "old").write_text("precious")
        for words in WRITERS:
            for name in ("old", "new"):
                self.expect_nothing_changed(f"{NO_ROOM} lockstep {words.format(name)}", "too large")
            self.expect_nothing_changed(f"lockstep {words.format('/dev/full')}", "No space left")
        for words in (
            "run program.json --dump-args dump",
            "search --kernel-timeout 1e-9",
            "parity program.json --kernel-timeout 1e-9",
        ):
            self.expect_nothing_changed(f"{NO_ROOM} lockstep {words}", "too large")

    def test_files_that_belong_together_are_replaced_together(self) -> None:
        self.answer("export program.json -o scene")
        self.write("p.json", tensors=[tensor("result", fill=1), tensor("z", shape=[999], fill=1)])
        self.answer("run program.json --save out")
        # The first file of each fits in 1 KiB.
        for words in ("run p.json --save out", "export p.json -o scene"):
            self.expect_nothing_changed(f"ulimit -f 1; lockstep {words}", "too large")

    def test_a_dump_that_fails_leaves_the_earlier_one(self) -> None:
        words = "run program.json --dump-args dump"
        self.answer(words)
        self.expect_nothing_changed(f"{NO_ROOM} lockstep {words}", "too large")

    def test_a_closed_or_full_standard_output_is_an_error(self) -> None:
        self.answer("pack program.json -o packet")
        reader, closed = os.pipe()
        os.close(reader)
        with open(closed, "wb") as pipe, open("/dev/full", "wb") as full:
            for words in (
                *(f"{name} program.json" for name in ("run", "check", "parity", "bench")),
                *("gen", "schema", "inspect packet", "merge shard.json", "replay case.json"),
                *("search --seconds 0.001", "pack program.json -o /dev/stdout", "--help"),
            ):
                for sink in (pipe, full):
                    finished = subprocess.run(
                        [COMMAND, *words.split()],
                        cwd=self.folder,
                        stdout=sink,
                        stderr=subprocess.PIPE,
                    )
                    self.assertEqual(finished.returncode, 2, words)
                    self.assertIn(b"error[io-error]: cannot write", finished.stderr, words)

    def test_a_replaced_file_keeps_its_permissions_and_links(self) -> None:
        private = self.folder / ("p" * 255)
        private.touch(0o600)
        (self.folder / "link").symlink_to(private.name)
        (self.folder / "dangling").symlink_to("later")
        self.answer("run program.json --deps link --stats dangling")
        self.assertEqual(private.stat().st_mode & 0o777, 0o600)
        for written in (private, self.folder / "later"):
            self.assertTrue(json.loads(written.read_text()))

    def test_a_log_behind_standard_output_is_added_to(self) -> None:
        log = self.shell(
            "echo first > log; lockstep run program.json --dot /dev/stdout >> log; cat log"
        )
        self.assertRegex(log.stdout, "(?s)^first\ndigraph.*completed: 5")


if __name__ == "__main__":
    unittest.main()
