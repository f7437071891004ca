"""Calls of helpers that exist nowhere."""

import json

import pytest

import progfix


@pytest.mark.parametrize(
    ("wrong", "right", "results"),
    [
        ("self.length(a) + b", "len(a) + b", [5, 8]),
        ("Math.min(len(a), b)", "min(len(a), b)", [2, 1]),
        ("self.to_lower_case(a) * b", "(a * b).lower()", ["ab" * 3, "c" * 7]),
        ("self.addUp(len(a), b) * b", "(len(a) + b) * b", [15, 56]),
        ("self.inner(b)", "inner(b)", [10, 50]),
    ],
)
def test_what_python_has_stands_in(tmp_path, wrong, right, results):
    text = "class A:\n    def f(self, a, b):\n        def inner(n):\n            return n * n + 1\n"
    (tmp_path / "prog.py").write_text(f"{text}        return {wrong}\n")
    calls = ["A().f('Ab', 3)", "A().f('C', 7)"]
    cases = [json.dumps({"call": call, "output": each}) for call, each in zip(calls, results, strict=True)]
    (tmp_path / "cases.jsonl").write_text("\n".join(cases))
    result = progfix.repair("prog.py", "cases.jsonl", root=tmp_path, first=True)
    assert f"+        return {right}\n" in result.patch.diff.decode()
