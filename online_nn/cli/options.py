"""Options that several commands share, and the scenarios that they describe."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from online_nn.catalog.scenario import Scenario

Given: TypeAlias = Any
"""The value of an option, as click passes it."""
Command = Callable[..., object]
Decorator = Callable[[Command], Command]


def bundle(*options: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _listed(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return [item.strip() for value in values for item in value.split(",")] or None


def _list_option(name: str, metavar: str, help: str) -> Decorator:
    """Its items are set off by commas, or given by repeating the flag."""
    return click.option(name, metavar=metavar, multiple=True, callback=_listed, help=help)


def _load(_: click.Context, __: click.Parameter, files: tuple[str, ...]) -> None:
    for file in files:
        from online_nn.catalog.importing import load_plugin

        load_plugin(file)


def plugin(command: Command) -> Command:
    """`--plugin`, which loads its files as it is parsed. A command gets it once at most."""
    if any(option.name == "plugin" for option in getattr(command, "__click_params__", ())):
        return command
    return click.option(
        "--plugin",
        multiple=True,
        metavar="FILE.py",
        callback=_load,
        expose_value=False,
        help="Load your own processes, targets or learners from this file.",
    )(command)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
latex = click.option(
    "--latex", type=Path, metavar="FILE", help="Also write a sweep's growth as a LaTeX table."
)
shade = click.option(
    "--shade",
    metavar="BY",
    help="What colors the space: label (the learner's guess), hits (how often each point was the "
    "nearest) or proof (balls that take one mistake at most) [label].",
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change one value of the scenario, as in process.sigma=0.01.",
)
scenario_options = bundle(
    click.option("--steps", metavar="N", help="How many rounds to play, with any warm-up."),
    click.option("--trials", metavar="T", help="How many independent runs to average."),
    click.option("--seed", metavar="S", help="The random seed."),
    settings,
    plugin,
)
"""For `open_scenario` and `overrides`."""

file_options = bundle(
    click.option("--label", metavar="COLUMN", help="The column to predict, by name or number."),
    click.option("--labels", metavar="FILE", help="A second file that holds the labels."),
    _list_option("--features", "A,B", "Use only these columns."),
    _list_option("--drop", "A,B", "Leave out these columns."),
    _list_option("--categories", "A,B", "Read these columns as categories, whatever they hold."),
    click.option("--time", metavar="COLUMN", help="The column with each row's time."),
    click.option(
        "--label-time", metavar="COLUMN", help="The column with the time when its label is known."
    ),
    click.option("--time-format", metavar="FORMAT", help="How times are written, as in %d/%m/%Y."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--separator", metavar="CHAR", help="Between cells: a character, tab or space."),
    click.option("--decimal", metavar="CHAR", help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if not UTF-8."),
    click.option(
        "--skip-incomplete",
        is_flag=True,
        default=None,
        help="Skip and count rows with a missing value.",
    ),
    click.option(
        "--fill-gaps",
        is_flag=True,
        default=None,
        help="Fill a missing feature with its latest value.",
    ),
    _list_option(
        "--k",
        "K",
        "How many neighbors vote: a number, auto, local, or a schedule such as 5*log, sqrt or "
        "n^0.4. replay compares a list: 1,5,log.",
    ),
    _list_option(
        "--window",
        "W",
        "Keep only the latest W rows: a number, a schedule as for --k, auto, or all. replay "
        "compares a list: 100,1000,all.",
    ),
    _list_option(
        "--ask-beyond",
        "R",
        "Answer only if a row is within R; else ask for the label. replay compares a list.",
    ),
    click.option("--weights", metavar="HOW", help="Votes count alike (uniform), or by distance."),
    click.option("--task", metavar="TASK", help="classification or regression."),
    click.option("--metric", metavar="M", help="euclidean, cosine, hamming, …: see `list cube`."),
    _list_option("--feature-weights", "W,W", "A factor for each feature."),
    click.option(
        "--scale",
        metavar="HOW",
        help="standard: divide by each feature's deviation in the warm-up.",
    ),
    click.option(
        "--warmup", metavar="N", help="Rows that fit the scale, and are not scored [100]."
    ),
    click.option(
        "--delay", metavar="D", help="Withhold each label for D more rounds, or for a time: 2h."
    ),
    click.option("--horizon", metavar="H", help="Predict the label H rows ahead."),
    plugin,
)
"""For `file_scenario`."""

_KEYS = {name: f"learner.{name}" for name in ("k", "window", "weights", "task", "ask_beyond")}
_KEYS |= {"metric": "space.metric", "feature_weights": "space.weights"}
_KEYS |= {name: name for name in ("steps", "trials", "seed")}


def overrides(settings: tuple[str, ...] = (), **options: Given) -> dict[str, Given]:
    """Options as a scenario's dotted keys."""
    from online_nn.catalog.tables import setting

    given = {name: value for name, value in options.items() if value is not None}
    for name in ("k", "window", "ask_beyond"):
        if len(given.get(name, ())) == 1:
            given[name] = given[name][0]
    return dict(map(setting, settings)) | {
        _KEYS.get(name, f"data.{name}"): v for name, v in given.items()
    }


def open_scenario(source: str, **options: Given) -> Scenario:
    from online_nn.catalog.scenario import Scenario

    return Scenario.open(source, overrides(**options))


def file_scenario(file: str, live: bool = False, **options: Given) -> Scenario:
    from online_nn.catalog.scenario import Scenario
    from online_nn.catalog.tables import overridden

    table = overridden({"data": {"file": file}}, overrides(**options))
    return Scenario.from_table(table, name="stdin" if file == "-" else Path(file).name, live=live)
