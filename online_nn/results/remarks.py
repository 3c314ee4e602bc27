"""What a summary points out about a recorded stream, as it may explain the result."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
from attrs import evolve

from online_nn.catalog.recorded import Recorded
from online_nn.catalog.scenario import Scenario
from online_nn.learners.base import facts_of
from online_nn.results.baselines import NAMES, Baselines
from online_nn.results.shapes import AtOnce, Summary
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.games import Trial, recorded_game
from online_nn.simulation.replayed import Rows
from online_nn.simulation.runs import trace_of
from online_nn.simulation.trace import Trace
from online_nn.spaces import VectorSpace
from online_nn.theory.dimension import intrinsic_dimension

NEARLY_ALL = 0.9
_PAIRS = 2000


def about_rows(chunk: Chunk, data: Recorded) -> Summary:
    """What the first chunk shows of the features."""
    found, head = Summary(notes={}), data.reading(chunk.task).head(in_parts=True)
    notes, label = found["notes"], chunk.label
    where = "" if isinstance(chunk, Trace) else f" in the first {len(chunk):,} rows"
    if chunk.task == "classification" and label.dtype.kind == "f" and (label % 1).any():
        notes["Labels"] = "each number is a class here; for measurements, pass --task regression"
    if head.left_out:
        notes["Left out"] = "; ".join(f'"{name}", {what}' for name, what in head.left_out.items())
    if dominant := dominant_feature(chunk, head.features):
        found["dominant_feature"] = {"name": dominant[0], "share": dominant[1]}
        cure = "--scale standard" if data.scale == "none" else "a longer --warmup"
        notes["Distance"] = (
            f'"{dominant[0]}" carries {dominant[1]:.0%} of a typical distance{where}, so the other '
            f"features count for little. If it is an id or a time, --drop it; else try {cure}"
        )
    # Near a row, its categories do not vary, and so would count for no dimension.
    dimension = found["intrinsic_dimension"] = None if head.levels else intrinsic_dimension(chunk)
    if dimension:
        notes["Dimension"] = (
            f"at least about {dimension:.1f} of {chunk.space.coordinates}: a lower estimate, from "
            f"the distances to neighbors{where}"
        )
    return found


def about_the_whole(summary: Summary, data: Recorded, task: str | None) -> Summary:
    """What only the end of the stream shows. The notes include those that the summary has."""
    found, reading = Summary(notes=dict(summary["notes"])), data.reading(task)
    notes = found["notes"]
    if (unpaired := reading.rows - data.horizon - reading.paired) > 0 and reading.paired:
        notes["Not paired"] = f"{unpaired:,} more rows, whose later label is in a skipped row"
    if groups := lookalikes(entry["label"] for entry in summary.get("classes", ())):
        found["lookalike_classes"] = groups
        shown = _quoted(groups)
        notes["Alike classes"] = f"these count as different, but look like one class: {shown}"
    head = reading.head(in_parts=True)
    for axis, values in head.levels.items():
        if groups := lookalikes(values):
            notes.setdefault("Alike values", "these count as different, but look like one value")
            notes["Alike values"] += f'\nin "{head.features[axis]}": {_quoted(groups)}'
    if costs := summary.get("mean_cost"):
        notes["Mean cost"] = "; ".join(
            f"{cost:.4g} for {NAMES.get(name, 'the learner')}" for name, cost in costs.items()
        )
    return found


def _quoted(groups: Sequence[Sequence[str]]) -> str:
    return "; ".join(", ".join(f'"{word}"' for word in group) for group in groups[:5])


def had_labels_come_at_once(scenario: Scenario, unscored: int) -> AtOnce:
    """Of a scenario whose labels come by the clock, with its first rows unscored as they were."""
    assert scenario.data
    data, rows = scenario.data, scenario.rounds + 1
    timing = evolve(data.timing, delay=0, label_times=False)
    parts, trial = iter([Rows.of(data.pairs(scenario.task))]), Trial(scenario.seed)
    game = recorded_game(parts, rows, scenario.learner, scenario.space_of_rows(), timing, trial)
    trace, baselines = evolve(trace_of(game), first=unscored), Baselines()
    baselines.add(trace)
    return AtOnce(loss=float(trace.loss[unscored:].mean()), baselines=baselines.scores())


def lookalikes(labels: Iterable[object]) -> list[list[str]]:
    """Groups of classes that differ only in letter case, accents, blanks or stray punctuation.

    >>> lookalikes(["Dry", "dry.", "rain", "A+", "A-"])
    [['Dry', 'dry.']]
    """
    groups = defaultdict(list)
    for label in labels:
        if isinstance(label, str):
            letters = re.sub("[\u0300-\u036f\u200b\ufeff]", "", normalize("NFKD", label)).casefold()
            bare = re.sub(r"""^['"]+|[.,;:!?'"]+$|[\s_]|(?<=[^\W\d])-(?=\w)""", "", letters.strip())
            groups[bare].append(label)
    return [sorted(group) for bare, group in groups.items() if bare and len(group) > 1]


def dominant_feature(trace: Chunk, names: Sequence[str]) -> tuple[str, float] | None:
    """The feature that carries nearly all of the distance from a row to the rows in memory."""
    space, x = trace.space, trace.points
    if not isinstance(space, VectorSpace) or np.count_nonzero(space.rho.factors) < 2:
        return None
    count = max(min(_PAIRS, 2**20 // space.dim), 16)
    later, back = np.random.default_rng(0).random((2, count))
    rows = trace.first + (later * trace.steps).astype(int)
    facts = facts_of(trace.learner)
    reach = np.minimum(rows, facts.capacity or rows) if facts.keeps == "latest" else rows
    with np.errstate(all="ignore"):
        gaps = space.rho.gaps(x[rows], x[rows - 1 - (back * reach).astype(int)]) * space.rho.factors
        parts = (gaps / gaps.max(axis=1, keepdims=True)) ** space.rho.norm.degree
        shares = parts / parts.sum(axis=1, keepdims=True)
    if not len(shares := shares[np.isfinite(shares).all(axis=1)]):
        return None
    typical = np.median(shares, axis=0)
    top = int(typical.argmax())
    return (names[top], float(typical[top])) if typical[top] >= NEARLY_ALL else None
