"""Past a limit, every subcommand refuses, with little memory and processor time."""

import unittest

from support import Json, UsageTest, tensor

ON_PROGRAMS = [
    "run",
    "run --runtime tmr",
    "check",
    "parity",
    "parity --backend 'lockstep run --json'",
]
ON_PROGRAMS += ["bench", "pack -o out", "report -o out", "export -o scene"]
ON_CASES = ["replay", "shrink", "report -o out --case"]


def calls(depth: int, width: int) -> Json:
    """Graph N calls graph N - 1 `width` times."""
    graphs: Json = {"0": {"params": ["x"], "tasks": [{"kernel": "roll", "args": ["x"]}]}}
    for level in range(1, depth):
        graphs[str(level)] = {
            "params": ["x"],
            "tasks": [{"graph": str(level - 1), "args": ["x"]}] * width,
        }
    call = {"graph": str(depth - 1), "args": ["x"]}
    return {"tensors": [tensor("x", fill=1)], "graphs": graphs, "tasks": [call]}


class Limits(UsageTest):
    def setUp(self) -> None:
        super().setUp()
        self.caps = "ulimit -t 20; ulimit -v 1000000;"
        # Sanitizers need the address space.
        if self.shell(f"{self.caps} lockstep --version").returncode != 0:
            self.caps = "ulimit -t 60;"

    def expect_refusal(self, words: str, phrase: str, statuses: tuple[int, ...] = (2,)) -> None:
        finished = self.shell(f"{self.caps} timeout 300 lockstep {words} --json")
        self.assertIn(finished.returncode, statuses, (words, finished.stdout, finished.stderr))
        self.assertRegex(finished.stdout, phrase, words)

    def test_a_file_past_a_limit_cannot_be_read(self) -> None:
        with open(self.folder / "large", "wb") as large:
            large.truncate(1 << 40)
        (self.folder / "deep").write_text("[" * 1_000_000)
        for words in [*ON_PROGRAMS, "compile -o out"]:
            self.expect_refusal(f"{words} large", "limit of 256 MiB")
        for words in [*ON_PROGRAMS, *ON_CASES, "compile -o out", "merge"]:
            self.expect_refusal(f"{words} deep", "limit of 256 levels")
        for words in [*(f"{words} large" for words in [*ON_CASES, "merge"]), "run /dev/zero"]:
            self.expect_refusal(words, "limit of 256 MiB")
        self.expect_refusal("inspect large", "invalid-packet", (1,))

    def write_program_and_case(self, program: Json) -> None:
        self.write("program.json", **program)
        self.write_failing_case("case.json")

    def test_a_program_past_a_limit_cannot_be_read(self) -> None:
        nest: Json = {}
        for _ in range(65):
            nest = {"tasks": [{"scope": nest}]}
        for program, phrase in [
            (nest, "limit of 64"),
            ({"tensors": [tensor("x", shape=[1 << 31] * 5, fill=0)]}, "limit of 4 GiB"),
            ({"tensors": [tensor(name, shape=[1 << 30], fill=0) for name in "abcde"]}, "16 GiB"),
        ]:
            self.write_program_and_case(program)
            for words in ON_PROGRAMS:
                self.expect_refusal(f"{words} program.json", phrase)
            for words in ON_CASES:
                self.expect_refusal(f"{words} case.json", phrase)

    def test_calls_past_a_limit_are_refused_without_being_expanded(self) -> None:
        recursive = calls(2, 1)
        recursive["graphs"]["0"] = recursive["graphs"]["1"]
        for program, phrase in [
            (recursive, "itself"),
            (calls(65, 1), r"\b64\b"),
            (calls(5000, 1), r"\b64\b"),
            (calls(27, 2), f"2\\^26|{1 << 26}"),
            (calls(60, 8), f"2\\^26|{1 << 26}"),
        ]:
            self.write_program_and_case(program)
            for words in ON_PROGRAMS:
                if words.startswith("parity"):
                    self.assertEqual(
                        self.answer(f"{words} program.json", 0, self.caps)["refused"], 1
                    )
                else:
                    self.expect_refusal(f"{words} program.json", phrase, (1,))
            for words in ON_CASES:
                self.expect_refusal(f"{words} case.json", '"ok"', (0, 1))

    def test_an_export_is_refused_before_its_calls_are_expanded(self) -> None:
        self.write("p.json", **calls(25, 2))
        self.expect_refusal("export p.json -o scene", "an export takes 20000", (1,))

    def test_a_million_tasks_are_within_them(self) -> None:
        program = calls(3, 1000)
        program["tensors"] = [tensor("x", fill=0)]
        program["graphs"]["1"]["tasks"] = [
            {"kernel": "add_scalar", "args": ["x", "x"], "scalars": [1]}
        ] * 1000
        del program["graphs"]["0"]
        self.write("p.json", **program)
        self.assertEqual(self.answer("run p.json")["tensors"]["x"], [1e6, 1e6])


if __name__ == "__main__":
    unittest.main()
