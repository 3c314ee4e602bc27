"""`verify` passes on the product, and fails on each fault planted in each engine."""

import json
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner

from online_nn.cli import main
from online_nn.core import points
from online_nn.learners.shortcuts import KNNShortcuts
from online_nn.neighbors import index
from online_nn.neighbors.deep import DeepIndex
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.ruler import Ruler
from online_nn.neighbors.scan import Scan
from online_nn.neighbors.store import LAST, Clock
from online_nn.neighbors.tree import Tree
from online_nn.neighbors.vantage import MetricTree
from online_nn.simulation.referee import Referee
from online_nn.targets.formula import Formula
from online_nn.verify import selected
from online_nn.verify.base import Outcome, mean_of

CHECKS = [check for _, check in selected()]
TIES, PEEKS, ROUNDS = "ties to the latest row", "learns before it predicts", "no exact path"


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *arguments])


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_check_passes(check):
    outcome = check.measure()
    assert outcome.passed, outcome


def test_names_select_one_check_each():
    assert len({check.name for check in CHECKS}) == len(CHECKS)


def test_the_command_prints_predicted_beside_measured():
    result = verify("sticky", "depth")
    assert result.exit_code == 0
    assert "3.743 ± 0.22" in result.stdout and "2 of 2 checks passed" in result.stdout


def test_a_mistyped_name_is_refused():
    result = verify("stickey")
    assert result.exit_code == 2 and "sticky" in result.stderr


def test_tolerances():
    assert mean_of([1, 3] * 50, 2.3).passed and not mean_of([1, 3] * 50, 2.4).passed
    assert not mean_of([-100, 110], 0, sd=1).passed
    assert Outcome(1, 0, relation="≤").passed and not Outcome(1, 0, relation="≥").passed
    assert not Outcome(1, float("nan"), relation="≤").passed


# A compiled kernel cannot be patched from within, so each engine is replaced by a search that is
# right but for one fault. With no fault it passes, which shows that the fault is what is caught.


def search(x, expires, metric, query, now, k, fault):
    slots = np.flatnonzero(expires[: now + (fault == PEEKS)] > now)
    rows, query = x[slots], np.array(query)
    if fault != ROUNDS:
        whole = np.frompyfunc(lambda c: int(c * 2.0**70), 1, 1)
        rows, query = whole(rows), whole(query)
    gaps = abs(rows - query)
    keys = gaps.max(1) if metric.name == "chebyshev" else metric.key_of(gaps).sum(1)
    ranked = sorted(zip(keys, -slots if fault == TIES else slots, strict=True))
    return [abs(slot) for _, slot in ranked[:k]]


def sweep(x, expires, metric, queries, clock, k, fault):
    times = clock.times if len(clock.times) else clock.now + clock.tick * np.arange(len(queries))
    found = [
        search(x, expires, metric, q, now, k, fault) for now, q in zip(times, queries, strict=True)
    ]
    return np.array([slots + [-1] * (k - len(slots)) for slots in found], np.int32)


def in_line(patch, fault):
    def nearest_earlier(x):
        x = x[:, None]
        return sweep(x, np.full(len(x), LAST), Metric(1), x, Clock(0, 1), 1, fault)[:, 0]

    patch.setattr(index, "nearest_earlier", nearest_earlier)


def in_tree(patch, fault):
    def faulty(tree, queries, clock, k, whole, own=False):
        store = tree.store
        x, expires = store.x[: store.size], store.expires[: store.size]
        return sweep(x, expires, tree.metric, queries, clock, k, fault), 0

    patch.setattr(Tree, "search", faulty)


def in_rounds(patch, fault):
    if fault == PEEKS:
        score = Referee.score_one

        def peeking(referee, point):
            sheet, row = referee.sheet, referee.sheet.scored
            score(referee, point)
            sheet.prediction[row] = referee.player.guess(point)
            sheet.neighbor[row] = referee.player.neighbor

        return patch.setattr(Referee, "score_one", peeking)

    def nearest(tree, point, now, k, whole):
        store = tree.store
        return np.array(search(store.x, store.expires, tree.metric, point, now, k, fault), np.int32)

    patch.setattr(Tree, "nearest", nearest)


def in_dense(patch, fault):
    def faulty(scan, queries, clock, k, whole):
        return sweep(scan.store.x, scan.store.expires, scan.metric, queries, clock, k, fault)

    patch.setattr(Scan, "search", faulty)


def in_tape(patch, fault):
    play = KNNShortcuts.play_tape

    def play_tape(knn, *arguments):
        rounds, store = play(knn, *arguments), knn._index.store
        first = store.size - len(rounds.neighbor)
        played = store.x[first : store.size]
        slots = sweep(store.x, store.expires, knn._index.metric, played, Clock(first, 1), 1, fault)
        return rounds._replace(neighbor=slots[:, 0])

    patch.setattr(KNNShortcuts, "play_tape", play_tape)


def in_deep(patch, fault):
    if fault == PEEKS:
        return in_rounds(patch, fault)

    def nearest(deep, point, k):
        def rank(row):
            pair = point, deep.points[row]
            pair = [points.Exact(p.near) for p in pair] if fault == ROUNDS else pair
            return deep.metric.key(*pair), -row if fault == TIES else row

        return sorted(deep.points, key=rank)[:k]

    patch.setattr(DeepIndex, "nearest", nearest)


ENGINES = {
    "engine-line": in_line,
    "engine-tree": in_tree,
    "engine-rounds": in_rounds,
    "engine-dense": in_dense,
    "engine-tape": in_tape,
    "engine-deep": in_deep,
}


def missed(*names):
    result = verify(*names, "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == (not report["passed"]) == bool(report["missed"])
    return report["missed"]


@pytest.mark.parametrize("fault", [None, TIES, PEEKS, ROUNDS])
@pytest.mark.parametrize("name", ENGINES)
def test_a_fault_in_one_engine_is_caught(monkeypatch, name, fault):
    ENGINES[name](monkeypatch, fault)
    assert missed(name) == ([name] if fault else [])


def test_ties_to_the_latest_object_are_caught(monkeypatch):
    def nearest(self, point, k):
        rows = range(len(self._points))
        ranked = sorted(rows, key=lambda r: (self._distance(point, self._points[r]), -r))
        return np.array(ranked[:k], np.int32)

    monkeypatch.setattr(MetricTree, "nearest", nearest)
    assert missed("engine-any-space") == ["engine-any-space"]


def test_pruning_that_trusts_a_rounded_distance_is_caught(monkeypatch):
    monkeypatch.setattr(Ruler, "breached", lambda self, excess: None)
    assert missed("engine-any-space") == ["engine-any-space"]


def test_a_peeking_line_misses_the_known_answer(monkeypatch):
    monkeypatch.setattr(index, "nearest_earlier", lambda x: np.arange(len(x), dtype=np.int32))
    result = verify("iid")
    assert result.exit_code == 1 and "MISS iid" in result.stdout and "iid" in result.stderr


def test_points_rounded_to_floats_are_caught(monkeypatch):
    new = points.Exact.__new__

    def rounded(cls, coordinates, generic=False):
        return new(cls, [Fraction(float(c)) for c in coordinates], generic)

    monkeypatch.setattr(points.Exact, "__new__", rounded)
    assert missed("depth", "worst-case") == ["depth", "worst-case"]


def test_labels_left_to_floats_are_caught(monkeypatch):
    monkeypatch.setattr(Formula, "_exactly", lambda t, x: int(t.levels(np.array([x]))[0] >= 0))
    assert missed("labels") == ["labels"]


def test_a_run_that_breaks_down_is_a_miss(monkeypatch):
    monkeypatch.setattr(index, "nearest_earlier", lambda x: 1 / 0)
    assert missed("engine-line", "depth") == ["engine-line"]
