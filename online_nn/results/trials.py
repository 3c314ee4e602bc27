"""Every trial of a scenario, summed up as `run` prints it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from online_nn.catalog.scenario import Scenario
from online_nn.core.stopping import uninterrupted
from online_nn.results.shapes import Summary
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest, Tally
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.loop import Game, Interrupted, Sink, Source
from online_nn.simulation.parts import resolve
from online_nn.simulation.referee import Watch
from online_nn.simulation.runs import Progress
from online_nn.simulation.sheet import Sheet
from online_nn.simulation.trace import Trace
from online_nn.theory.bias_variance import Prober
from online_nn.theory.predictions import predictions
from online_nn.theory.verdict import verdict_on


def run_trials(
    scenario: Scenario,
    each: Sink = lambda chunk: None,
    progress: Progress = lambda rounds: None,
    *,
    whole: bool = False,
    first: Trace | None = None,
    watch: Watch = lambda sheet: None,
) -> Summary:
    """Hand each chunk of each trial to `each`, and keep none. With `whole`, a chunk is a trial.

    `first` is trial 0, if it was played already. `progress` is told the rounds done over all
    trials. After Ctrl-C the summary is that of the finished rounds, and its "partial" is true.

    >>> run_trials(Scenario.open("worst-case", {"steps": 19}))["mistakes"]
    [19]
    """
    if scenario.data:
        from online_nn.results.remarks import about_rows, about_the_whole, had_labels_come_at_once
    else:  # So that a fault in a process's theory shows before the run, not after.
        setting = resolve(
            scenario.process, scenario.target, scenario.learner, scenario.space
        ).setting()
        predictions(setting, verdict_on(setting), scenario.rounds)
    digests: list[Digest] = []
    remarks = Summary(notes={})
    prober = Prober(scenario) if Prober.applies(scenario) else None
    done, stopped = 0, False

    def shown(sheet: Sheet) -> None:
        watch(sheet)
        progress(done + sheet.scored)

    def take(tally: Tally, chunk: Chunk) -> None:
        each(chunk)
        tally.add(chunk)
        if scenario.data and not (digests or chunk.start) and chunk.steps:
            remarks.update(about_rows(chunk, scenario.data))

    try:
        while len(digests) < scenario.trials and not stopped:
            sink = partial(take, tally := Tally(details=not digests))
            if first is not None and not digests:
                sink(first)
            else:
                stopped = play_into(scenario.game(len(digests), shown, whole), sink, prober)
            digests.append(tally.digest())
            progress(done := done + digests[-1].steps)
    except KeyboardInterrupt:
        if not digests:
            raise
        stopped = True
    summary = summarize(scenario, digests, stopped) | remarks
    if scenario.data:
        summary |= about_the_whole(summary, scenario.data, scenario.task)
        if scenario.data.timing.by_the_clock and "baselines" in summary and not stopped:
            summary["at_once"] = had_labels_come_at_once(scenario, summary["unscored"])
    if prober and (split := prober.split()):
        summary["bias_variance"], summary["notes"]["Bias, variance"] = split.to_table(), str(split)
    return summary


def play_into(game: Game[Source], sink: Sink, prober: Prober | None = None) -> bool:
    """Give the sink every chunk, the last too. Return whether Ctrl-C cut the trial short."""
    at_end: Callable[[], object] = partial(prober.ask, game.referee) if prober else lambda: None
    try:
        last, stopped = game.play(sink, at_end), False
    except Interrupted as interruption:
        last, stopped = interruption.trace, True
    if last.start:  # The chunks before it are not to be lost for its sake.
        with uninterrupted():
            sink(last)
    else:
        sink(last)
    return stopped
