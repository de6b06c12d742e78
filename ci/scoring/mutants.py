"""Mechanical one-line mutations of runtime/."""

import difflib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# clang-format puts spaces around binary operators and nowhere in a template's brackets.
REPLACEMENTS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" == ", " != "),
    (r" != ", " == "),
    (r" && ", " || "),
    (r" \|\| ", " && "),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \+= ", " -= "),
    (r" -= ", " += "),
    (r" \|= ", " = "),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"(?<=[ (])!(?=[\w(])", ""),
    (r"\bstd::min\b", "std::max"),
    (r"\bstd::max\b", "std::min"),
    (r"(?<![\w.'])0(?![\w.'])", "1"),
    (r"(?<![\w.'])1(?![\w.'])", "2"),
]
# A call, an assignment or an increment that is a whole statement.
STATEMENT = re.compile(r"\s+(\+\+|--)?[A-Za-z_*][\w.:>\[\]-]*(\(.*\)| [|+-]?= .*)?;")
NOT_A_STATEMENT = re.compile(r"\s+(return|break|continue|throw)\b|.*= (default|delete|0);")
NOT_CODE = re.compile(r"\"(\\.|[^\"\\])*\"|'(\\.|[^'\\])'|//.*|/\*.*?\*/")
NOT_THE_LIBRARY = re.compile(r"_test\.cpp$|/(bench|testing|examples)/")


@dataclass(frozen=True)
class Mutant:
    file: Path
    line: int
    text: str

    def patch(self, root: Path) -> str:
        before = (root / self.file).read_text().splitlines(keepends=True)
        after = [*before[: self.line - 1], self.text + "\n", *before[self.line :]]
        return "".join(difflib.unified_diff(before, after, f"a/{self.file}", f"b/{self.file}"))


def mutants_of(root: Path, file: Path) -> Iterator[Mutant]:
    starts_statement = True
    is_assertion = False
    for number, line in enumerate((root / file).read_text().splitlines(), start=1):
        code = NOT_CODE.sub(lambda found: " " * len(found[0]), line).rstrip()
        if not code or code.startswith("#"):
            continue
        is_assertion = is_assertion or "static_assert" in code
        if not is_assertion:
            for pattern, replacement in REPLACEMENTS:
                for found in re.finditer(pattern, code):
                    text = line[: found.start()] + replacement + line[found.end() :]
                    yield Mutant(file, number, text)
            if starts_statement and STATEMENT.fullmatch(code) and not NOT_A_STATEMENT.match(code):
                yield Mutant(file, number, ";")
        starts_statement = code[-1] in ";{}"
        is_assertion = is_assertion and not starts_statement


def shuffled_mutants(root: Path, seed: int) -> list[Mutant]:
    """Every possible one, each as likely to come first as any other."""
    files = sorted(path.relative_to(root) for path in (root / "runtime").rglob("*"))
    mutants = [
        mutant
        for file in files
        if file.suffix in (".h", ".cpp") and not NOT_THE_LIBRARY.search(str(file))
        for mutant in mutants_of(root, file)
    ]
    random.Random(seed).shuffle(mutants)
    return mutants
