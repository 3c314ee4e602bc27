"""A run in numbers: what `--json` prints and `summary.json` holds."""

from typing import NotRequired, TypedDict

from online_nn.core.description import Table
from online_nn.core.facts import Status
from online_nn.core.points import Label

Interval = list[float] | None
"""At 95%. None where the run gives no ground for one."""


class Estimate(TypedDict):
    mean: float
    interval: Interval


class Mean(TypedDict):
    """Of a listed statistic. The interval is that of the second half, over trials."""

    mean: float
    late: float
    interval: Interval


class Cell(TypedDict):
    row: int
    hits: int


class Baseline(TypedDict, total=False):
    mistakes: int
    mistake_rate: float
    squared_error: float
    lead: Estimate
    """Its loss less the learner's, a round."""


class Class(TypedDict):
    label: Label
    rounds: int
    recall: float | None
    precision: float | None


class Confusion(TypedDict):
    labels: list[Label]
    counts: list[list[int]]
    """A row for each label, and in it the rounds of each prediction."""


class Mixup(TypedDict):
    label: Label
    prediction: Label
    rounds: int


class Moment(TypedDict):
    row: int
    time: NotRequired[str | float]


class Stretch(Moment):
    """From its moment up to the next one's."""

    means: dict[str, float | None]


class Change(Moment):
    before: float
    after: float


class Group(TypedDict):
    """The rounds with a value from `least` up to the next group's."""

    least: float
    rounds: int
    loss: float


class Chosen(TypedDict):
    k: NotRequired[int]
    window: NotRequired[int | None]
    rounds: int


class Asking(TypedDict):
    """What one `ask_beyond` came to."""

    radius: float
    asked: int
    answered: int
    wrong: int


class AtOnce(TypedDict):
    """The same rounds, had each label come before the next row."""

    loss: float
    baselines: dict[str, Baseline]


class Fit(TypedDict):
    """A `Growth`."""

    law: str
    since: int
    added: float
    per_log: float | None
    per_log_interval: Interval
    exponent: float | None
    interval: Interval


class Predicted(TypedDict):
    """A `Prediction`, beside its measurement."""

    quantity: str
    value: float
    kind: str
    formula: str
    measured: float | None
    interval: Interval


class Dominant(TypedDict):
    name: str
    share: float


class Summary(TypedDict, total=False):
    # Of every run.
    name: str
    steps: int
    trials: int
    seed: int
    partial: bool
    scenario: Table
    mistakes: list[int]
    mistake_rate: float
    mean_mistakes: float
    interval: Interval
    rates: dict[str, float]
    late_rate: float
    intervals: dict[str, Interval]
    tail_supremum: list[float | None] | None
    tail_from: int
    most_hit: list[Cell]
    verdict: Status
    theorem: str | None
    reason: str
    missing: list[str]
    predicted: list[Predicted]
    growth: Fit | None
    # Where they apply.
    finished_rounds: list[int]
    squared_error: float
    late_squared_error: float
    excess_risk: float
    late_excess_risk: float
    excess_growth: Fit
    statistics: dict[str, Mean]
    by_k: dict[str, float]
    gave_up: float
    regret: float
    best_threshold: float
    memory: int
    asked: list[int]
    chosen: list[Chosen]
    bias_variance: Table
    notes: dict[str, str]
    reproducible: bool
    # Of a recorded stream.
    features: list[str]
    label: str
    skipped: int
    unscored: int
    baselines: dict[str, Baseline]
    classes: list[Class]
    confusion: Confusion
    mixups: list[Mixup]
    kappa: float | None
    temporal_kappa: float | None
    stretches: list[Stretch]
    changes: list[Change] | None
    by_age: list[Group]
    by_distance: list[Group]
    at_once: AtOnce
    ask_curve: list[Asking]
    read_as: dict[str, str]
    categories: dict[str, int]
    filled: dict[str, int]
    mean_cost: dict[str, float]
    lookalike_classes: list[list[str]]
    dominant_feature: Dominant
    intrinsic_dimension: float | None
    choice: Table
    # Of a saved run.
    format: int
    versions: dict[str, str]
    checksums: dict[str, str]
    checksum: str
