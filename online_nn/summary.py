"""A run in numbers: what `--json` prints and `summary.json` holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import asdict, frozen

from online_nn.baselines import baselines, per_class
from online_nn.points import Floats, Ints
from online_nn.scenario import Scenario, shared
from online_nn.theory.growth import checkpoints, growth, interval, tail_start, tail_supremum, totals
from online_nn.theory.hypotheses import Setting, strayed
from online_nn.theory.predictions import predictions
from online_nn.theory.verdict import verdict, withdrawn
from online_nn.trace import Trace

__all__ = ["Digest", "Summary", "summarize", "totals"]

Summary = dict[str, Any]


@frozen
class Digest:
    """What a summary needs of one trial, so that the trace need not be kept."""

    rounds: Ints
    mistakes: Floats
    """M_n for each n in `rounds`."""
    means: dict[str, float]
    """Figures that are averaged over trials."""
    details: dict[str, Any]
    """Figures that are shown for the first trial alone."""
    partial: bool
    tail_supremum: float | None = None
    """The highest M_n/n from `tail_start` on; None for regression."""
    excess: Floats | None = None
    """Under noise, the running total of the excess risk."""
    strayed: bool = False

    @classmethod
    def of(cls, trace: Trace, details: bool = True) -> Digest:
        rounds, steps = (
            checkpoints(trace.steps) if trace.steps else np.array([0]),
            max(trace.steps, 1),
        )
        late = slice(trace.first + trace.steps // 2, None)
        means = {"late_rate": trace.late_rate}
        excess = None if trace.truth is None else trace.excess
        for name, values in (
            ("squared_error", trace.loss if trace.task == "regression" else None),
            ("excess_risk", excess),
        ):
            if values is not None:
                means[name] = float(values.sum() / steps)
                means[f"late_{name}"] = float(values[late].sum() / max(len(values[late]), 1))
        for k, prediction in trace.by_k.items():
            means[f"k={k}"] = float(trace.loss_of(prediction).sum() / steps)
        if "gave_up" in trace.log:
            means["gave_up"] = float(np.nansum(trace.log["gave_up"]))
        return cls(
            rounds,
            totals(trace.mistake, trace.first, rounds),
            means,
            _details(trace) if details else {},
            trace.partial,
            None
            if trace.task == "regression"
            else tail_supremum(trace, [tail_start(steps)]).item(),
            None if excess is None else totals(excess, trace.first, rounds),
            strayed(trace),
        )

    @property
    def steps(self) -> int:
        return int(self.rounds[-1])


def _details(trace: Trace) -> dict[str, Any]:
    hits = trace.hits
    fifth = np.partition(hits, -5)[-5] if len(hits) > 5 else 0
    leading = np.flatnonzero(hits >= max(fifth, 1))
    top = leading[np.argsort(-hits[leading], kind="stable")[:5]].tolist()
    details: dict[str, Any] = {"most_hit": [{"row": row, "hits": int(hits[row])} for row in top]}
    if len(trace) and trace.memory[-1] >= 0:
        details["memory"] = int(trace.memory[-1])
    if trace.process is None and trace.steps:
        details |= {"unscored": trace.first, "baselines": baselines(trace)}
        if trace.task == "classification":
            details["classes"] = per_class(trace)
    return details


def _theory(scenario: Scenario, whole: Sequence[Digest], summary: Summary) -> Summary:
    """The verdict, the measured growth, and each closed form beside its measurement."""
    setting = scenario.process, scenario.target, scenario.learner, scenario.space
    outside, first = any(digest.strayed for digest in whole), whole[0]
    found = verdict(*setting, strayed=outside)
    if gave_up := "gave_up" in summary:
        found = withdrawn(found)
    result: Summary = {
        "verdict": found.status,
        "theorem": found.theorem,
        "reason": found.reason,
        "missing": list(found.missing),
        "growth": None,
    }
    measured = {name: (summary[name], ends) for name, ends in summary["intervals"].items()}
    measured["mistakes"] = summary["mean_mistakes"], summary["interval"]
    if "squared_error" not in summary:
        fit = growth(
            first.rounds,
            np.array([digest.mistakes for digest in whole]),
            verdict=found,
            noisy=first.excess is not None,
        )
        result["growth"], measured["per_log"] = asdict(fit), (fit.per_log, fit.per_log_interval)
    if first.excess is not None:
        fit = growth(
            first.rounds, np.array([digest.excess for digest in whole]), counts=False, verdict=found
        )
        result["excess_growth"], measured["excess_exponent"] = (
            asdict(fit),
            (fit.exponent, fit.interval),
        )
    result["predicted"] = []
    if scenario.process is not None and scenario.target is not None and not gave_up:
        for known in predictions(Setting.of(*setting, outside), found, first.steps):
            value, ends = measured.get(known.quantity, (None, None))
            result["predicted"].append(asdict(known) | {"measured": value, "interval": ends})
    return result


def summarize(scenario: Scenario, digests: Sequence[Digest], stopped: bool = False) -> Summary:
    """An interrupted trial is listed, but left out of the averages if another one finished."""
    whole = [digest for digest in digests if not digest.partial] or list(digests)
    if scenario.data and len({(d.mistakes.tobytes(), *d.means.values()) for d in whole}) == 1:
        whole = whole[:1]  # Replays of one stream are not independent, and give no interval.
    rounds, steps = whole[0].rounds, whole[0].steps
    curves = np.array([digest.mistakes for digest in whole])
    names = dict.fromkeys(name for digest in whole for name in digest.means)
    samples = {name: [digest.means.get(name, 0) for digest in whole] for name in names}
    means = {name: float(np.mean(values)) for name, values in samples.items()}
    marks = [
        i
        for i, n in enumerate(rounds.tolist())
        if n and (n == steps or (n > 1 and str(n).rstrip("0") == "1"))
    ]
    summary: Summary = {
        "name": scenario.name,
        "steps": steps,
        "trials": len(digests),
        "seed": scenario.seed,
        "partial": stopped or any(digest.partial for digest in digests),
        "mistakes": [int(digest.mistakes[-1]) for digest in digests],
        "mistake_rate": float(curves[:, -1].mean() / max(steps, 1)),
        "mean_mistakes": float(curves[:, -1].mean()),
        "interval": interval(curves[:, -1]),
        "rates": {str(rounds[i]): float(curves[:, i].mean() / rounds[i]) for i in marks},
    }
    if summary["partial"]:
        summary["finished_rounds"] = [digest.steps for digest in digests]
    if by_k := {name[2:]: means.pop(name) for name in names if name.startswith("k=")}:
        summary["by_k"] = by_k
    if scenario.data:
        stream = scenario.data.stream(getattr(scenario.learner, "task", ""))
        summary |= {
            "features": list(stream.features),
            "label": stream.label,
            "skipped": stream.skipped,
        }
    summary |= means | {"intervals": {name: interval(samples[name]) for name in means}}
    summary |= _theory(scenario, whole, summary)
    tails = None if "squared_error" in summary else [digest.tail_supremum for digest in digests]
    summary |= {"tail_supremum": tails, "tail_from": tail_start(steps)}
    return summary | digests[0].details | {"scenario": shared(scenario.to_table())}
