"""Every trial of a scenario, summed up as `run` prints it."""

from __future__ import annotations

from collections.abc import Callable

from online_nn.baselines import NAMES, mean_costs
from online_nn.recorded import Recorded
from online_nn.remarks import dominant_feature, lookalikes
from online_nn.runs import Interrupted
from online_nn.scenario import Scenario
from online_nn.scorer import Progress
from online_nn.summary import Digest, Summary, summarize
from online_nn.theory.bias_variance import Prober
from online_nn.trace import Trace


def run_trials(
    scenario: Scenario,
    each: Callable[[Trace], object] = lambda _: None,
    progress: Progress = lambda _: None,
    first: Trace | None = None,
) -> Summary:
    """Hand each trace to `each`, and keep none. `first` is trial 0, if it was played already.

    `progress` is told the rounds done over all trials. After Ctrl-C the summary is that of the
    finished rounds, and its "partial" is true.
    """
    digests: list[Digest] = []
    extra: Summary = {"notes": {}}
    rounds, stopped = scenario.rounds, False
    prober = Prober(scenario) if Prober.applies(scenario) else None
    try:
        while len(digests) < scenario.trials and not stopped:
            trial = len(digests)
            try:
                if first is not None and trial == 0:
                    trace = first
                else:
                    trace = (prober or scenario).trace(
                        trial, lambda done: progress(len(digests) * rounds + done)
                    )
            except Interrupted as interruption:
                trace, stopped = interruption.trace, True
            each(trace)
            if scenario.data and trial == 0 and not stopped:
                extra = _about_stream(trace, scenario.data)
            digests.append(Digest.of(trace, details=trial == 0))
            del trace
            progress(len(digests) * rounds)
    except KeyboardInterrupt:
        if not digests:
            raise
        stopped = True
    if split := prober and prober.split():
        extra["bias_variance"], extra["notes"]["Bias, variance"] = split.to_table(), str(split)
    return summarize(scenario, digests, stopped) | extra


def _about_stream(trace: Trace, data: Recorded) -> Summary:
    from online_nn.theory.dimension import intrinsic_dimension

    extra: Summary = {}
    notes = extra["notes"] = {}
    stream = data.stream(trace.task)
    if trace.task == "classification" and trace.label.dtype.kind == "f" and (trace.label % 1).any():
        notes["Labels"] = "each number is a class here; for measurements, pass --task regression"
    if stream.left_out:
        notes["Left out"] = "; ".join(f'"{name}", {what}' for name, what in stream.left_out.items())
    if (unpaired := len(stream.labels) - data.horizon - len(data.pairs(trace.task).labels)) > 0:
        notes["Not paired"] = f"{unpaired:,} more rows, whose later label is in a skipped row"
    if trace.label.dtype.kind in "UO" and (
        groups := lookalikes(dict.fromkeys(trace.label.tolist()))
    ):
        extra["lookalike_classes"] = groups
        shown = "; ".join(", ".join(f'"{label}"' for label in group) for group in groups[:5])
        notes["Alike classes"] = f"these count as different, but look like one class: {shown}"
    if dominant := dominant_feature(trace, stream.features):
        extra["dominant_feature"] = dict(zip(("name", "share"), dominant, strict=True))
        cure = "--scale standard" if data.scale == "none" else "a longer --warmup"
        notes["Distance"] = (
            f'"{dominant[0]}" carries {dominant[1]:.0%} of a typical distance, so the other '
            f"features count for little. If it is an id or a time, --drop it; else try {cure}"
        )
    if getattr(trace.learner, "costs", None):
        costs = extra["mean_cost"] = mean_costs(trace)
        notes["Mean cost"] = "; ".join(
            f"{cost:.4g} for {NAMES.get(name, 'the learner')}" for name, cost in costs.items()
        )
    dimension = extra["intrinsic_dimension"] = intrinsic_dimension(trace)
    if dimension:
        notes["Dimension"] = (
            f"at least about {dimension:.1f} of {trace.space.dim}: a lower estimate, from the "
            "distances to neighbors"
        )
    return extra
