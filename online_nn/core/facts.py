"""What the theorems read off a learner, and what they conclude."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Literal, NamedTuple, SupportsFloat, get_args

from attrs import Attribute, field, frozen

from online_nn.core.errors import unknown

Status = Literal["consistent", "inconsistent", "unknown"]
Kind = Literal[
    "exact",
    "on average",
    "asymptotic",
    "at least",
    "at most",
    "asymptotic bound",
    "mean at most",
    "if i.i.d.",
]


def _among(choices: object) -> Callable[[object, Attribute[str], str], None]:
    def check(_: object, attribute: Attribute[str], value: str) -> None:
        if value not in get_args(choices):
            raise unknown(attribute.name, value, get_args(choices))

    return check


def _plain_number(value: SupportsFloat) -> float:
    return value if isinstance(value, int) else float(value)


@frozen
class Verdict:
    status: Status = field(validator=_among(Status))
    theorem: str | None
    """The name of the result that decides it."""
    reason: str
    missing: tuple[str, ...] = ()
    """The assumptions that a proof of consistency would need, and that fail or are not declared."""

    def __str__(self) -> str:
        by = f", by {self.theorem}" if self.theorem else ""
        missing = f" Missing: {'; '.join(self.missing)}." if self.missing else ""
        return f"{self.status}{by}. {self.reason}{missing}"


@frozen
class Prediction:
    """A closed form, which a summary sets beside what the run measured."""

    quantity: str
    """`mistakes`, `per_log`, `exponent`, `excess_exponent`, or the name of a mean over the rounds,
    with or without `late_`."""
    value: float = field(converter=_plain_number)
    kind: Kind = field(validator=_among(Kind))
    formula: str


class Order(NamedTuple):
    """n^power·(ln n)^logs. Of two orders, the lesser is negligible beside the greater."""

    power: Fraction
    logs: Fraction


BOUNDED, LINEAR = Order(Fraction(0), Fraction(0)), Order(Fraction(1), Fraction(0))


@frozen(kw_only=True)
class LearnerFacts:
    """What is known of a learner. The defaults claim nothing."""

    task: str | None = None
    rule: Literal["k-NN", "auto", "asking", "capped", "threshold ERM", "hedge"] | None = None
    k: int | str | None = None
    """A number, or the name of a schedule."""
    k_exponent: Fraction | None = None
    """The power of n in a schedule with k → ∞ and k/n → 0; it is 0 for k = ln n."""
    k_order: Order | None = BOUNDED
    """How fast k grows at most, if that is known."""
    k_at: Callable[[int], int] = lambda round: 1
    uniform_votes: bool = True
    equal_costs: bool = True
    memory: str | None = None
    """What it keeps, in words, if that is not every row."""
    capacity: int | None = None
    """The most rows that it ever holds."""
    keeps: Literal["all", "latest", "sample", "mistakes"] | None = "all"
    memory_order: Order | None = LINEAR
    """For how many rounds it is sure to hold a row that it got wrong, if that is known."""
    ask_beyond: Fraction | None = None
    cap: int | None = None
    thresholds: int | None = None
    """Into how many cells the thresholds that it weighs cut [0, 1]."""
    guarantee: str | None = None

    @property
    def nearest_neighbor_rule(self) -> bool:
        """Whether it is 1-NN with full memory, which is what the theorems are about."""
        plain = self.rule == "k-NN" and self.task == "classification" and self.equal_costs
        return plain and self.k == 1 and self.keeps == "all"

    @property
    def forgets(self) -> bool:
        """Whether a run can go on without a record of every row."""
        return self.memory is not None
