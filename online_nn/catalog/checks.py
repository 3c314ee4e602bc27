"""What a plug-in gets wrong, found by short runs. Passing is evidence, never proof."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from itertools import pairwise, product
from traceback import extract_tb

import numpy as np
from attrs import evolve

from online_nn.catalog.scenario import Scenario
from online_nn.core.errors import InputError
from online_nn.core.points import Block, Label, Number, Point, Tape
from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.learners.players import Plain, new_player
from online_nn.processes import IID, Domination
from online_nn.processes.base import AnyProcess, as_process
from online_nn.simulation.games import Trial, played_game
from online_nn.simulation.parts import default_dim, resolve
from online_nn.simulation.runs import simulate
from online_nn.spaces import Cube, Space, VectorSpace
from online_nn.targets import AnyTarget, Boundary, Function, Linear, Target, Threshold, as_target

Faults = Iterator[str]
_SAMPLE, _FEW = 200, 20
_RANDOMIZE = "To randomize, define chances(x), a dict of labels and chances, in place of predict."


class CheckError(AssertionError):
    """A line for each fault, with what to do. `faults` lists them."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("\n".join(faults))
        self.faults = faults


def check_process(
    process: AnyProcess, target: AnyTarget = None, space: Space | None = None, *, steps: int = 300
) -> None:
    """Raise `CheckError` unless the process keeps its contract, by default on a threshold."""
    target = Threshold() if target is None else target
    steps = min(steps, getattr(process, "steps", None) or steps)
    _report(
        process,
        _declarations(process),
        _theory(process, target, space, steps),
        _draws(process, target, space, steps),
    )


def check_target(target: AnyTarget, space: Space | None = None) -> None:
    """Raise `CheckError` unless the target is one fixed function, however it is asked."""
    _report(target, _labelling(target, space))


def check_learner(
    learner: AnyLearner, target: AnyTarget = None, space: Space | None = None
) -> None:
    """Raise `CheckError` unless predictions depend on the seed and on what was learned alone."""
    regression = facts_of(learner).task == "regression"
    _report(learner, _learning(learner, target or (Linear() if regression else Threshold()), space))


def check_space(space: object) -> None:
    """Raise `CheckError` unless `sample` is seeded and `distance` is a metric on its draws."""
    _report(space, _measuring(space))


def check_scenario(scenario: Scenario) -> None:
    """Check each part of a scenario, in the setting of the others."""
    target, space = scenario.target, scenario.space
    checks: list[Callable[[], None]] = [partial(check_learner, scenario.learner, target, space)]
    if not scenario.data:
        checks.append(partial(check_process, scenario.process, target, space))
        checks += [partial(check_target, target, space), partial(check_space, space or Cube())]
    if scenario.statistics:
        checks.append(partial(_report, scenario, _statistics(scenario)))
    faults = []
    for check in checks:
        try:
            check()
        except CheckError as error:
            faults += error.faults
    if faults:
        raise CheckError(faults)


def _statistics(scenario: Scenario) -> Faults:
    short = evolve(scenario, steps=min(scenario.rounds, _SAMPLE))
    one, again = short.trace().statistics, short.trace().statistics
    for name, values in one.items():
        if not np.array_equal(values, again[name], equal_nan=True):
            yield f"the statistic {name} differs for one seed. Read the chunk alone."


def _report(thing: object, *probes: Iterable[str]) -> None:
    name = getattr(thing, "__name__", type(thing).__name__)
    if isinstance(thing, type):
        raise CheckError([f"{name}: this is a class. Check an instance: {name}()."])
    faults, cause = [], None
    for probe in probes:
        try:
            for fault in probe:
                faults.append(fault)
        except InputError as error:
            faults.append(str(error))
        except Exception as error:
            cause, place = error, extract_tb(error.__traceback__)[-1]
            where = f"{place.name} ({place.filename}, line {place.lineno})"
            faults.append(f"{where} raised {error!r}.")
    if faults:
        raise CheckError([f"{name}: {fault}" for fault in dict.fromkeys(faults)]) from cause


def _points(block: Block) -> list[Point]:
    return [block.point(row) for row in range(len(block))]


def _same(first: Iterable[Point], second: Iterable[Point]) -> bool:
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def _copy_fault(thing: object) -> str | None:
    try:
        deepcopy(thing)
    except Exception as error:
        return f"cannot be copied ({error}). Keep plain data there: no generator, file or lock."
    return None


def _declarations(process: AnyProcess) -> Faults:
    if (declared := getattr(process, "domination", None)) is None:
        return
    if not isinstance(declared, Domination):
        yield f"domination is {declared!r}. Use a member of online_nn.processes.Domination."
        return
    if not declared.within(Domination.ERGODIC):
        return
    rate = getattr(process, "rate", lambda delta, dim: None)
    deltas = (1e-300, 1e-100, 1e-9, 1e-3, 0.1, 0.5)
    rates: list[Number] = [rate(delta, default_dim(process, None)) for delta in deltas]
    if None in rates:
        # An i.i.d. law may serve as its own ν.
        if declared is not Domination.IID:
            yield f'it is declared "{declared}" with no rate. Define rate(delta, dim), giving ε(δ).'
    elif rates != sorted(rates) or not rates[0] < 0.5:
        yield "rate(delta) must fall to 0 as delta does. If none can, declare a wider class."
    elif any(bound < delta * (1 - 1e-9) for bound, delta in zip(rates, deltas, strict=True)):
        yield "rate(delta) is below delta, which no process achieves. Return at least delta."


def _theory(process: AnyProcess, target: AnyTarget, space: Space | None, steps: int) -> Faults:
    setting = resolve(process, target, None, space).setting()
    found, forms = setting.witness(), setting.closed_forms(steps)
    if (found, forms) != (setting.witness(), setting.closed_forms(steps)):
        yield "witness or closed_forms answers one setting in two ways. Read the setting alone."


def _draws(process: AnyProcess, target: AnyTarget, space: Space | None, steps: int) -> Faults:
    if fault := _copy_fault(process):
        yield f"each run copies the process, and it {fault}"
        return
    runs = []
    for _ in range(2):
        source = played_game(resolve(process, target, None, space), steps, Trial()).source
        past, draw = source.past, as_process(source.process).draw
        while past.round <= steps:
            limit = (1, 7, 64)[min(past.round // 8, 2)]
            move = draw(past, source.rng, limit)
            if move is None:
                yield "draw returned None. Return a point, an array of points, a Block or a Tape."
                return
            before = past.round
            source.take(move)
            count = len(move.patience) if isinstance(move, Tape) else past.round - before
            if count > limit:
                yield f"draw played more rounds than its limit of {limit}. Play at most `limit`."
                return
        source.settle()
        runs.append([past.point(row) for row in range(past.round)])
    if fault := _copy_fault((source.process, past.state)):
        yield f"an audit copies its attributes and past.state, which {fault}"
    if not _same(*runs):
        yield (
            "two runs with one seed differ. Draw from the `rng` that is passed in alone, and keep "
            "state in past.state or on self, not in a global or on the class."
        )


def _sample(target: Target, space: Space | None) -> tuple[Space, Block]:
    space = target.space_for(space or Cube(default_dim(None, target)))
    return space, space.draw(np.random.default_rng(0), _SAMPLE)


def _labelling(given: AnyTarget, space: Space | None) -> Faults:
    target = as_target(given)
    space, block = _sample(target, space)
    points = _points(block)
    labels = [target.label(x) for x in points]
    if not all(map(_is_label, labels)):
        yield "label must return one hashable value, such as 0, 1 or text; not None or an array."
        return
    if labels != [target.label(x) for x in reversed(points)][::-1]:
        yield "label gives one point two labels. Use no randomness or state; `noise` adds noise."
        return
    many = np.asarray(getattr(given, "labels", target.labels)(block))
    if many.shape != (len(points),):
        yield f"labels gave shape {many.shape} for {len(points)} points. Give one label a row."
    elif odd := [row for row, label in enumerate(many.tolist()) if label != labels[row]]:
        yield (
            f"labels gives {many.tolist()[odd[0]]!r} at {points[odd[0]]}, and label gives "
            f"{labels[odd[0]]!r}. Make them agree, or remove labels."
        )
    declares = isinstance(given, Target) and not isinstance(given, Function)
    if declares and target.task == "classification" and set(labels) - set(target.classes):
        yield f"its labels go beyond classes = {target.classes}. List every label in `classes`."
    if target.boundary is not None and not isinstance(target.boundary, Boundary):
        yield f"boundary is {target.boundary!r}. Use a member of online_nn.Boundary."
    if isinstance(space, VectorSpace) and (margins := target.clearance(block.x)) is not None:
        gaps = np.linalg.norm(block.x[:, None] - block.x, axis=2)
        differ = np.array([[a != b for b in labels] for a in labels])
        if (differ & (gaps * (1 + 1e-9) < margins[:, None])).any():
            yield "clearance exceeds the distance to another label. Return a lower bound, or None."


def _is_label(value: object) -> bool:
    return value is not None and type(value).__hash__ is not None


def _learning(learner: AnyLearner, target: AnyTarget, space: Space | None) -> Faults:
    if not hasattr(learner, "start") and (fault := _copy_fault(learner)):
        yield f"without start(space, seed), each run copies the learner, and it {fault}"
        return
    target = as_target(target)
    space, block = _sample(target, space)
    points = _points(block)

    def predictions(questions: int) -> list[Label]:
        """With some further questions a round, as an adversary asks them."""
        player, answers = _Asked(learner, space, target, 0), []
        for row, x in enumerate(points):
            if row:
                for other in range(questions):
                    player.predict(points[(7 * row + other) % len(points)])
                answers.append(player.predict(x))
            player.learn(x, target.label(x))
        return answers

    if memory := isinstance(learner, KNN) and learner.memory:
        runs = [simulate(IID(), target, learner, steps=_SAMPLE, space=space) for _ in range(2)]
        if not np.array_equal(runs[0].neighbor, runs[1].neighbor):
            yield f"the memory {type(memory).__name__} differs for one seed. Draw from self.rng."
            return
    answers = predictions(0)
    if not all(map(_is_label, answers)):
        yield "predict must return a label once a row is learned; not None or an array."
    elif answers != predictions(0):
        yield (
            "two runs with one seed differ. Take randomness from the seed in start(space, seed), "
            f"and let start return a new learner that shares nothing with the last. {_RANDOMIZE}"
        )
    elif answers != predictions(3):
        yield (
            "predict changes later predictions, and adversaries call it freely. Change in learn. "
            + _RANDOMIZE
        )
    elif _tosses_in_learn(learner, target, space, points):
        yield f"learn tosses the next round's coin, which an adversary gets to see. {_RANDOMIZE}"
    else:
        trace = simulate(IID(), target, learner, steps=_SAMPLE, space=space)
        if (trace.neighbor >= np.arange(len(trace))).any() or trace.neighbor.min() < -1:
            yield "neighbor must be an earlier row, from 0, or else -1."


class _Asked:
    """A learner as a process meets it."""

    def __init__(self, learner: AnyLearner, space: Space, target: Target, seed: int) -> None:
        regression = target.task == "regression"
        self._player = new_player(learner, space, np.random.SeedSequence(seed), regression)

    def predict(self, x: Point) -> Label:
        if type(self._player) is Plain:  # Its answer may be no label.
            return self._player.learner.predict(x)
        return self._player.codes.decode(self._player.predict_code(x))

    def learn(self, x: Point, y: Label) -> None:
        self._player.learn_code(x, self._player.codes.encode(y))


def _tosses_in_learn(
    learner: AnyLearner, target: Target, space: Space, points: list[Point]
) -> bool:
    """Whether its answers keep changing, by the seed, while it is told one row over and over."""

    def answers(seed: int) -> list[list[Label]]:
        player = _Asked(learner, space, target, seed)
        for x in points[:_FEW]:
            player.learn(x, target.label(x))
        rounds = []
        for _ in range(_SAMPLE):
            player.learn(points[0], target.label(points[0]))
            rounds.append([player.predict(x) for x in points[-_FEW:]])
        return rounds[_SAMPLE // 2 :]

    rounds = answers(0)
    return sum(a != b for a, b in pairwise(rounds)) > len(rounds) / 5 and rounds != answers(1)


def _measuring(space: object) -> Faults:
    if not isinstance(space, Space):
        yield "a space must subclass online_nn.Space, or be registered."
        return
    if isinstance(space, VectorSpace) and type(space).distance is not VectorSpace.distance:
        yield "the search ignores a VectorSpace's own distance. Subclass online_nn.Space instead."
    if isinstance(space, VectorSpace) and space.metric == "cosine":
        return  # It breaks the triangle inequality, and the engines know that.
    count = 24
    if (drawn := len(space.sample(np.random.default_rng(0), count))) != count:
        yield f"sample gave {drawn} points where {count} were asked for. Give `count` of them."
        return
    points, again = (_points(space.draw(np.random.default_rng(0), count)) for _ in range(2))
    if not _same(points, again):
        yield "sample differs for one seed. Draw from the `rng` that is passed in alone."
    points = [space.point(x) for x in points]
    rho = np.array([[float(space.distance(a, b)) for b in points] for a in points])
    if not (np.isfinite(rho) & (rho >= 0)).all():
        yield "distance must be a finite number, 0 or more."
        return
    many = np.array([space.distances(a, points) for a in points], float)
    slack = 1e-6 * rho.max() + 3 * space.rounding
    if many.shape != rho.shape or not np.abs(many - rho).max() <= slack:
        yield "distances(point, others) must give what distance gives for each of the others."
    if rho.diagonal().max() > slack or not rho.any():
        yield "distance must be 0 from a point to itself, and above 0 to others."
    if np.abs(rho - rho.T).max() > slack:
        yield "distance(a, b) differs from distance(b, a). A metric is symmetric."
    for a, b, c in product(range(count), repeat=3):
        if rho[a, c] > rho[a, b] + rho[b, c] + slack:
            yield (
                f"distance breaks the triangle inequality: {rho[a, c]:.4g} > {rho[a, b]:.4g} + "
                f"{rho[b, c]:.4g}. If it is a squared distance, take its root; if it is rounded, "
                "declare by how much, as `rounding`."
            )
            return
