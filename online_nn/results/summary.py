"""From the digests of a run's trials to its summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from attrs import asdict

from online_nn.catalog.files import shared
from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.facts import Prediction, Verdict
from online_nn.processes.setting import Setting
from online_nn.results.shapes import Fit, Interval, Mean, Predicted, Summary
from online_nn.results.tally import Digest
from online_nn.simulation.parts import resolve
from online_nn.theory.growth import growth, interval, tail_start
from online_nn.theory.predictions import predictions
from online_nn.theory.rates import boundary_dimension
from online_nn.theory.verdict import verdict, verdict_on, withdrawn

Measured = dict[str, tuple[float | None, Interval]]
_AT_THE_TOP = (
    "late_rate",
    "squared_error",
    "late_squared_error",
    "excess_risk",
    "late_excess_risk",
    "gave_up",
    "regret",
    "best_threshold",
)


def summarize(scenario: Scenario, digests: Sequence[Digest], stopped: bool = False) -> Summary:
    """An interrupted trial is listed, but left out of the averages if another one finished."""
    whole = [digest for digest in digests if not digest.partial] or list(digests)
    if scenario.data and len({(d.mistakes.tobytes(), *d.means.values()) for d in whole}) == 1:
        whole = whole[:1]  # Replays of one stream are not independent, and give no interval.
    rounds, steps = whole[0].rounds.tolist(), whole[0].steps
    curves = np.array([digest.mistakes for digest in whole])
    rates = curves.mean(axis=0) / np.maximum(rounds, 1)
    summary = Summary(
        name=scenario.name,
        steps=steps,
        trials=len(digests),
        seed=scenario.seed,
        partial=stopped or any(digest.partial for digest in digests),
        mistakes=[int(digest.mistakes[-1]) for digest in digests],
        mistake_rate=float(rates[-1]),
        mean_mistakes=float(curves[:, -1].mean()),
        interval=interval(curves[:, -1]),
        rates={str(n): float(rates[i]) for i, n in enumerate(rounds) if _is_marked(n, steps)},
    )
    if summary["partial"]:
        summary["finished_rounds"] = [digest.steps for digest in digests]
    if "asked" in digests[0].means:
        summary["asked"] = [int(digest.means["asked"]) for digest in digests]
    if scenario.data:
        reading = scenario.data.reading(scenario.task)
        head = reading.head(in_parts=True)
        summary |= Summary(features=list(head.features), label=head.label, skipped=reading.skipped)
        summary["read_as"] = dict(head.read_as)
        summary["categories"] = {head.features[i]: len(names) for i, names in head.levels.items()}
        if reading.filled is not None:
            gaps = zip(head.features, reading.filled.tolist(), strict=True)
            summary["filled"] = {name: count for name, count in gaps if count}
    measured = _means(whole)
    summary |= _averages(measured)
    measured["mistakes"] = summary["mean_mistakes"], summary["interval"]
    summary |= _theory(scenario, whole, measured)
    tails = None if "squared_error" in summary else [digest.tail_supremum for digest in digests]
    summary |= Summary(tail_supremum=tails, tail_from=tail_start(steps))
    return summary | digests[0].details | Summary(scenario=shared(scenario.to_table()))


def _is_marked(n: int, steps: int) -> bool:
    """The last round, and each power of ten."""
    return n > 0 and (n == steps or (n > 1 and str(n).rstrip("0") == "1"))


def _means(whole: Sequence[Digest]) -> Measured:
    names = dict.fromkeys(name for digest in whole for name in digest.means)
    samples = {name: [digest.means.get(name, 0) for digest in whole] for name in names}
    return {name: (float(np.mean(values)), interval(values)) for name, values in samples.items()}


def _averages(measured: Measured) -> Summary:
    means = {name: mean or 0.0 for name, (mean, _) in measured.items()}
    found = cast(Summary, {name: mean for name, mean in means.items() if name in _AT_THE_TOP})
    found["intervals"] = {name: measured[name][1] for name in found}
    if by_k := {name[2:]: mean for name, mean in means.items() if name.startswith("k=")}:
        found["by_k"] = by_k
    if listed := [name for name in means if name not in _AT_THE_TOP and f"late_{name}" in means]:
        found["statistics"] = {
            name: Mean(
                mean=means[name], late=means[late := f"late_{name}"], interval=measured[late][1]
            )
            for name in listed
        }
    return found


def _known(scenario: Scenario, whole: Sequence[Digest]) -> tuple[Verdict, list[Prediction]]:
    if scenario.process is None or scenario.target is None:
        return verdict(None, None), []
    setting = _setting(scenario, any(digest.strayed for digest in whole))
    found = verdict_on(setting)
    if any("gave_up" in digest.means for digest in whole):
        return withdrawn(found), []
    return found, predictions(setting, found, whole[0].steps)


def _setting(scenario: Scenario, strayed: bool) -> Setting:
    parts = resolve(scenario.process, scenario.target, scenario.learner, scenario.space)
    return parts.setting(strayed)


def theory_of(scenario: Scenario, digest: Digest) -> Table:
    """What a sweep keeps beside a trial's curve."""
    found, known = _known(scenario, [digest])
    wanted = "exponent" if digest.curve[0] == "mistakes" else "excess_exponent"
    setting = None if scenario.data else _setting(scenario, digest.strayed)
    return {
        "verdict": found.status,
        "theorem": found.theorem,
        "sigma": setting and setting.sigma,
        "boundary_dimension": setting and boundary_dimension(setting),
        "predicted_exponent": next((one.value for one in known if one.quantity == wanted), None),
    }


def _theory(scenario: Scenario, whole: Sequence[Digest], measured: Measured) -> Summary:
    """The verdict, the measured growth, and each closed form beside its measurement."""
    (found, forms), first = _known(scenario, whole), whole[0]
    result = Summary(
        verdict=found.status,
        theorem=found.theorem,
        reason=found.reason,
        missing=list(found.missing),
        growth=None,
        predicted=[],
    )
    if "squared_error" not in measured:
        totals = np.array([digest.mistakes for digest in whole])
        fit = growth(first.rounds, totals, verdict=found, noisy=first.excess is not None)
        result["growth"] = cast(Fit, asdict(fit))
        measured["exponent"] = fit.exponent, fit.interval
        measured["per_log"] = fit.per_log, fit.per_log_interval
    if first.excess is not None:
        totals = np.array([digest.excess for digest in whole])
        fit = growth(first.rounds, totals, counts=False, verdict=found)
        result["excess_growth"] = cast(Fit, asdict(fit))
        measured["excess_exponent"] = fit.exponent, fit.interval
    for known in forms:
        value, ends = measured.get(known.quantity, (None, None))
        beside = asdict(known) | {"measured": value, "interval": ends}
        result["predicted"].append(cast(Predicted, beside))
    return result
