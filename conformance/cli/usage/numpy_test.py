"""The .npy files that NumPy writes are read, and NumPy reads those that `run --save` writes."""

import itertools
import unittest
from typing import Any

import numpy as np

from support import Json, UsageTest, tensor

# NumPy has no type for the last three, and keeps those of its extensions as raw bytes.
TYPES = {"f32": "f4", "f16": "f2", "bool": "b1"}
TYPES |= {f"{kind}{8 * size}": f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)}
TYPES |= {"bf16": "V2", "f8e4m3": "V1", "f8e8m0": "u1"}
SHAPES = [(), (0,), (3, 0), (5,), (2, 3), (2, 3, 1, 4, 2)]


def sample(code: str, shape: tuple[int, ...]) -> Any:
    count = int(np.prod(shape))
    bits = np.random.default_rng(1).bytes(count * np.dtype(code).itemsize + 8)
    if code == "b1":
        bits = bytes(byte & 1 for byte in bits)
    return np.frombuffer(bits, code, count).reshape(shape)


class NumPy(UsageTest):
    def test_every_form_of_file_comes_back_bit_for_bit(self) -> None:
        arrays = []
        tensors: list[Json] = []
        for (dtype, code), shape, version, order, endian in itertools.product(
            TYPES.items(), SHAPES, (1, 2, 3), "CF", "<>"
        ):
            array = sample(code, shape)
            stored = np.array(array.astype(endian + code), order="F" if order == "F" else "C")
            name = f"t{len(tensors)}"
            with open(self.folder / f"{name}.npy", "wb") as file:
                write_array: Any = np.lib.format.write_array
                write_array(file, stored, version=(version, 0))
            arrays.append(array.reshape(shape or (1,)))
            tensors.append(tensor(name, dtype=dtype, shape=shape or [1], file=f"{name}.npy"))
        self.write("p.json", tensors=tensors)
        answer = self.answer("run p.json --save out")
        for declared, array in zip(tensors, arrays):
            saved = np.load(self.folder / answer["files"][declared["name"]])
            wanted_type = np.dtype("u1") if declared["dtype"] == "f8e4m3" else array.dtype
            self.assertEqual((saved.shape, saved.dtype), (array.shape, wanted_type))
            self.assertEqual(saved.tobytes(), array.tobytes(), declared)
            if array.dtype.kind in "iu":
                self.assertEqual(answer["tensors"][declared["name"]], array.ravel().tolist())

    def test_a_product_equals_numpys(self) -> None:
        a = np.arange(6, dtype="f4").reshape(2, 3)
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", a.T)
        tensors = [
            tensor("a", "in", shape=[2, 3], file="a.npy"),
            tensor("b", "in", shape=[3, 2], file="b.npy"),
            tensor("c", "out", shape=[2, 2]),
        ]
        self.write("p.json", tensors=tensors, tasks=[{"kernel": "matmul", "args": list("abc")}])
        self.assertEqual(self.answer("run p.json --save .")["files"], {"c": "./c.npy"})
        self.assertEqual(np.load(self.folder / "c.npy").tolist(), (a @ a.T).tolist())

    def test_other_arrays_are_refused_with_the_cause(self) -> None:
        self.write("p.json", tensors=[tensor("x", file="x.npy")])
        cases: list[tuple[Any, Any, str]] = [
            (np.save, np.zeros(2), '"<f8" but the tensor is f32'),
            (np.save, np.zeros((2, 1), "f4"), "it has shape [2, 1]"),
            (np.save, np.array([1, None]), '"|O"'),
            (np.save, np.zeros(2, [("descr", "f4")]), "plain array"),
            (np.savez, np.zeros(2, "f4"), ".npz archive"),
            (np.savetxt, np.zeros(2, "f4"), "not a .npy file"),
        ]
        for save, array, cause in cases:
            with open(self.folder / "x.npy", "wb") as file:
                save(file, array)
            message = self.answer("run p.json", 2)["error"]["message"]
            self.assertRegex(message, r'^p\.json:1:\d+: tensors\[0\]\.file: "x\.npy": ')
            self.assertIn(cause, message)

    def test_names_neither_leave_the_folder_nor_collide(self) -> None:
        names = ["a/b", "a_b", "a\\b", "A_B", "a_b~2", "../up", str(self.folder / "top"), ".."]
        names += ["-rf", "x\0y", "x\ny", "größe.0", "张" * 100 + "a", "张" * 100 + "b"]
        self.write("p.json", tensors=[tensor(name, fill=at) for at, name in enumerate(names)])
        before = self.files()
        files = self.answer("run p.json --save new/out")["files"]
        self.assertEqual(len({path.lower() for path in files.values()}), len(names))
        for at, name in enumerate(names):
            self.assertEqual(np.load(self.folder / files[name]).tolist(), [at, at])
        self.assertEqual(
            {path.parent for path in self.files().keys() - before}, {self.folder / "new/out"}
        )
        self.assertEqual(files["a_b"], "new/out/a_b.npy")
        self.assertEqual(files["größe.0"], "new/out/größe.0.npy")

    def test_an_input_array_is_never_overwritten(self) -> None:
        np.save(self.folder / "x.npy", np.ones(2, ">f4"))
        self.write("p.json", tensors=[tensor("x", file="x.npy")])
        before = self.files()
        for words in ("run p.json --save .", "run p.json --trace x.npy", "pack p.json -o ./x.npy"):
            self.assertIn("would overwrite", self.answer(words, 2)["error"]["message"])
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
