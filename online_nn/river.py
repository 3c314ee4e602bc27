"""River, both ways: our k-NN as a River estimator, and a River model as a learner here."""

from __future__ import annotations

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Label, Point, nearest_floats
from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, Seed
from online_nn.learners.named import Features, Named
from online_nn.learners.started import Lock
from online_nn.spaces import Cube, Space, VectorSpace

try:
    from river import base, compose
except ModuleNotFoundError as error:
    raise ImportError('This needs River: pip install "online-nn[river]".') from error


class _Neighbors:
    """A feature that an example lacks is 0. Their order does not matter."""

    _task = "classification"
    _at_first: float | None = None

    def __init__(
        self,
        k: int | str = 1,
        window: int | str | None = None,
        weights: str = "uniform",
        metric: str = "euclidean",
    ) -> None:
        self.k, self.window, self.weights, self.metric = k, window, weights, metric
        self._rule = KNN(k=k, window=window, weights=weights, task=self._task)
        self._metric = Cube(metric=metric).metric
        self._named: Named | None = None
        self._lock = Lock()
        self._labels: dict[Label, float] = {}

    def learn_one(self, x: Features, y: Label) -> None:
        with self._lock:
            named = self._named or Named(self._rule, self._metric, _example(x))
            point = named.point(_example(x))
            named.learner.learn(point, y)
            self._named = named
            if self._task == "classification":
                self._labels[y] = 0.0

    def predict_one(self, x: Features, **_: object) -> Label:
        with self._lock:
            if not self._named:
                _example(x)
                return self._at_first
            point = self._named.point(_example(x))
            return self._named.learner.predict(point)


def _example(x: Features) -> Features:
    if type(x) is dict:
        return x
    if not hasattr(x, "keys"):
        raise InputError(f'A River example is a dict, such as {{"x": 0.5}}, not {x!r:.60}.')
    return dict(x)


class KNNClassifier(_Neighbors, base.Classifier):
    """Exact k-NN for River's pipelines and evaluations. Without a `window` it keeps all rows."""

    def predict_proba_one(self, x: Features, **_: object) -> dict[Label, float]:
        """Every label seen so far is a key, as River's losses expect."""
        with self._lock:
            if not self._named:
                return {}
            point = self._named.point(_example(x))
            shares = self._named.learner.predict_proba(point)
            return shares | self._labels | shares

    @property
    def _multiclass(self) -> bool:
        return True


class KNNRegressor(_Neighbors, base.Regressor):
    """The mean label of the k nearest rows."""

    _task = "regression"
    _at_first = 0.0


class Rival:
    """A River classifier or regressor as a learner. Its features are x1, x2, …

    Each run starts an untrained clone, with every unset `seed` drawn from the run's. Where the
    model answers None, as many do at first, the latest label is predicted.
    """

    def __init__(self, model: AnyLearner) -> None:
        if isinstance(model, type) or not hasattr(model, "predict_one"):
            raise InputError(f"Rival takes a River classifier or regressor, not {model!r:.60}.")
        self.model = model
        self.task = "regression" if isinstance(_last(model), base.Regressor) else "classification"

    def start(self, space: Space, seed: Seed = 0) -> _Playing:
        if not isinstance(space, VectorSpace):
            raise InputError(f"A River model needs coordinates; {type(space).__name__} has none.")
        return _Playing(_seeded(self.model, np.random.default_rng(seed)), space)


def _last(model: AnyLearner) -> AnyLearner:
    return _last([*model.steps.values()][-1]) if hasattr(model, "steps") else model


def _seeded(model: AnyLearner, rng: np.random.Generator) -> AnyLearner:
    """An untrained clone. River's containers each hold their parts in a way of their own."""
    if isinstance(model, compose.Pipeline | compose.TransformerUnion):
        parts = model.steps if isinstance(model, compose.Pipeline) else model.transformers
        return type(model)(*((name, _seeded(part, rng)) for name, part in parts.items()))
    if type(model) in (list, tuple):
        return type(model)(_seeded(item, rng) for item in model)
    if type(model) is dict:
        return {key: _seeded(item, rng) for key, item in model.items()}
    if not isinstance(model, base.Base):
        return model
    changes = {}
    for name, given in model._get_params().items():
        part = getattr(model, name, given)
        if name == "seed" and part is None:
            changes[name] = int(rng.integers(2**31))
        elif isinstance(part, base.Base):
            changes[name] = _seeded(part, rng)
        elif type(given) in (list, tuple, dict):
            changes[name] = _seeded(given, rng)
    return model.clone(changes)


class _Playing:
    def __init__(self, model: AnyLearner, space: VectorSpace) -> None:
        self.model, self._space, self._latest = model, space, None
        self._names = [f"x{i + 1}" for i in range(space.dim)]
        last = _last(model)
        self._binary = isinstance(last, base.Classifier) and not last._multiclass
        self._sides: dict[Label, bool] = {}

    def _features(self, x: Point) -> dict[str, float]:
        return dict(zip(self._names, nearest_floats(self._space.point(x)), strict=True))

    def predict(self, x: Point) -> Label:
        answer = self.model.predict_one(self._features(x))
        if self._binary:
            answer = next((y for y, side in self._sides.items() if side == answer), None)
        return self._latest if answer is None else answer

    def learn(self, x: Point, y: Label) -> None:
        self._latest = y
        self.model.learn_one(self._features(x), self._side(y) if self._binary else y)

    def _side(self, y: Label) -> bool:
        """A binary classifier knows False and True alone."""
        if y not in self._sides:
            if len(self._sides) == 2:
                raise InputError(
                    f"{self.model} tells two classes apart, and {y!r} is a third. "
                    "Wrap it in river.multiclass.OneVsRestClassifier."
                )
            self._sides[y] = not any(self._sides.values()) if self._sides else bool(y == 1)
        return self._sides[y]
