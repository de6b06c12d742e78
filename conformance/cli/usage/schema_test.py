"""The JSON Schema and the reader describe the same format."""

import copy
import json
import re
import unittest
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft7Validator  # type: ignore

from support import ROOT, Json, UsageTest, tensor

TEXT = (ROOT / "docs/program.schema.json").read_text()
VALIDATOR = Draft7Validator(json.loads(TEXT))

ORDER = {"name": "n", "after": [], "no_dep": []}
# Between them they have every key, which a test checks.
WITH_TASKS: Json = {
    "$schema": "program.schema.json",
    "version": 1,
    "tensors": [tensor("a", data=[1, "bits:0"]), tensor("b", fill="nan")],
    "graphs": {"g": {"params": ["p"], "scalars": ["k"], "tensors": [], "tasks": []}},
    "tasks": [
        {"set": "a[0]", "value": {"element": "a[1]"}},
        {"kernel": {"aic": "stamp", "aiv0": "stamp", "aiv1": "stamp"}, "args": ["a"], **ORDER},
        {"kernel": "fill", "scalars": [{"query": "clusters"}], "if": ["a[0]", ">", 0]},
        {"kernel": "roll", "blocks": 2, "sync_start": True, "early_dispatch": True},
        {"graph": "g", "args": ["a"], "scalars": [1], **ORDER},
        {"dummy": {"in": ["a"], "inout": ["b"]}, **ORDER},
        {"allocate": [tensor("t", "temp")], "name": "n"},
        {"scope": {"manual": True, "tensors": [], "tasks": []}},
    ],
}
WITH_SOURCES: Json = {
    "version": 1,
    "orchestration": {"source": "main.cpp", "entry": "main"},
    "kernels": [{"id": 0, "source": "k.cpp", "core": "aiv", "name": "k"}],
    "scalars": [{"dtype": "f64", "value": 1}],
    "tensors": [tensor("x", shape=[0], file="empty.npy")],
}
STEP_KINDS = {"graph", "dummy", "allocate", "set", "scope"}


def objects_in(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


class Schema(UsageTest):
    def complaint(self, program: Json) -> str:
        """The reader's, or nothing."""
        self.write("p.json", **program)
        message = self.shell("lockstep pack p.json -o /dev/null").stderr
        return message if "]: p.json:" in message and "names C++" not in message else ""

    def test_the_command_prints_the_schema_of_the_manual(self) -> None:
        Draft7Validator.check_schema(json.loads(TEXT))
        self.assertEqual(self.shell("lockstep schema").stdout, TEXT)

    def test_all_examples_and_generated_programs_are_valid(self) -> None:
        paths = (ROOT / "corpus").rglob("*.json")
        texts = [path.read_text() for path in paths if path.parent.name != "program_file"]
        for page in (ROOT / "docs").glob("*.md"):
            texts += re.findall(
                r'```json\n(\{\s*"version": 1,\s*"tensors".*?)```', page.read_text(), re.S
            )
        programs = [
            json.loads(text)
            for text in texts
            if '"direction"' in text and "case_version" not in text
        ]
        self.assertGreater(len(programs), 10)
        programs += [WITH_TASKS, WITH_SOURCES]
        programs += [self.answer(f"gen --seed {seed}") for seed in range(30)]
        self.answer("export program.json -o scene")
        for program in [*programs, json.loads((self.folder / "scene/program.json").read_text())]:
            VALIDATOR.validate(program)

    def test_the_schema_has_exactly_the_readers_keys(self) -> None:
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (0,)}\n"
        (self.folder / "empty.npy").write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
        known, used = set(), set()
        for program in copy.deepcopy([WITH_TASKS, WITH_SOURCES]):
            self.assertEqual(self.complaint(program), "")
            for part in list(objects_in(program)):
                if part is program.get("graphs"):
                    continue
                used |= set(part)
                part["stray"] = 1
                self.assertFalse(VALIDATOR.is_valid(program), part)
                keys = set(
                    self.complaint(program).split("the keys here are ")[1].strip().split(", ")
                )
                # A kernel task's message also offers the other kinds of step.
                known.add(frozenset(keys - STEP_KINDS if "kernel" in keys else keys))
                del part["stray"]
        closed = [
            part
            for part in objects_in(VALIDATOR.schema)
            if part.get("additionalProperties") is False
        ]
        self.assertEqual(known, {frozenset(part["properties"]) for part in closed})
        self.assertEqual(used, set().union(*known))

    def test_both_take_and_refuse_the_same_tensors(self) -> None:
        listed = (
            self.complaint({"tensors": [tensor("x", dtype="?")]}).split("dtypes are")[1].split()
        )
        spellings = ["float32", "FP16", "BFloat16", "uint8", "Int64", "float8_e4m3", "BOOL"]
        good: list[Json] = [{"dtype": dtype} for dtype in listed + spellings]
        good += [
            {"direction": "INOUT"},
            {"direction": "in_out"},
            {"shape": [2.0]},
            {"fill": "-Inf"},
        ]
        bad: list[Json] = [{"dtype": "f64"}, {"dtype": "int"}, {"direction": "input"}, {"name": ""}]
        bad += [{"shape": shape} for shape in ([], [1] * 6, [-1], [1.5], 2)]
        bad += [{"fill": "1"}, {"fill": None}, {"data": [1, 2]}]
        for change in good + bad:
            program = {"version": 1, "tensors": [tensor("x", fill=1) | change]}
            self.assertEqual(VALIDATOR.is_valid(program), change in good, change)
            self.assertEqual(self.complaint(program) == "", change in good, change)


if __name__ == "__main__":
    unittest.main()
