"""The self-checks of the homework tell right answers from wrong ones."""

import json
import re
from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "4-homework.ipynb"
CELLS = json.loads(NOTEBOOK.read_text("utf-8"))["cells"]
SETUP, *CODE = ("".join(cell["source"]) for cell in CELLS if cell["cell_type"] == "code")
PROSE = NOTEBOOK.with_name("4-homework-solutions.md").read_text("utf-8")
SOLUTIONS = re.findall(r"```python\n(.*?)```", PROSE, re.DOTALL)
WRONG = [
    [
        "nearest = lambda ps, x: min(range(len(ps))[::-1], key=lambda i: math.dist(ps[i], x))",
        "nearest = lambda ps, x: np.abs(np.subtract(ps, x)).sum(axis=1).argmin()",
    ],
    [
        "point = lambda n: 0.5 + (-1 / 3) ** n / 2",
        "point = lambda n: Fraction(1, 2) + Fraction(-1, 2) ** n / 2",
        "point = lambda n: Fraction(1, 2) + Fraction(-1, 3) ** n",
    ],
    [
        "expected_hits = lambda i, N: math.log(N / max(i, 1))",
        "expected_hits = lambda i, N: sum(1 / (n + 1) for n in range(i + 1, N + 1))",
    ],
    ["chance = lambda mass, tries: min(mass * tries, 1)"],
    ["learner = nn.KNN(k=5)", "learner = nn.KNN(k=5, window=500)"],
    ["answers = dict.fromkeys('abcde', 'consistent')", "answers = {'a': 'consistent'}"],
]


@pytest.mark.parametrize(
    ("blank", "check", "right", "wrong"),
    list(zip(CODE[::2], CODE[1::2], SOLUTIONS, WRONG, strict=True)),
    ids=range(1, len(WRONG) + 1),
)
def test_self_check(blank, check, right, wrong, capsys):
    for answer, reply in [(blank, "Not answered"), (right, "✓"), *((w, "✗") for w in wrong)]:
        exec("\n".join([SETUP, answer, check]), {})
        assert capsys.readouterr().out.startswith(reply), answer
