"""Where scenario files and their data lie, and reading a scenario's TOML."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import TypeVar

from online_nn import scenarios
from online_nn.core.description import Table
from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import read_decimal
from online_nn.core.writing import note_input, shareable

T = TypeVar("T")
SHIPPED = "shipped:"
"""Before the name of a data file that comes with the package."""
LARGEST_FILE = 64 * 2**20


def beside(folder: Path, file: T) -> T | str:
    if not isinstance(file, str) or file == "-":
        return file
    path = folder / Path(file.removeprefix(SHIPPED)).expanduser()
    example = Path(scenarios.__file__).parent / path.name
    # Format 1 saved a shipped file by its place in one installation.
    moved = path.parent.name == "scenarios" and not path.exists() and example.is_file()
    path = example if moved or file.startswith(SHIPPED) else path
    return str(path.parent.resolve() / path.name)  # /dev/stdin links to no path that opens.


def shared(table: Table, saved_in: Path | None = None) -> Table:
    """A resolved scenario as others may see it: with no path that starts at this machine's root."""

    def way_to(file: str) -> str:
        if file == "-" or file.startswith(SHIPPED) or not (saved_in or Path(file).is_absolute()):
            return file
        if Path(file).parent == Path(scenarios.__file__).parent.resolve():
            return SHIPPED + Path(file).name
        return shareable(file, saved_in, may_climb=True) if saved_in else shareable(file)

    data = table.get("data", {})
    files = {key: way_to(data[key]) for key in ("file", "labels") if key in data}
    return table | {"data": data | files} if data else table


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(scenarios.__file__).parent.glob("*.toml"))}


def locate(source: str | Path) -> Path:
    """The file for a path, a shipped name, or the folder of a saved run."""
    path = Path(source)
    if path.is_file():
        return path
    if str(source) in (names := shipped()):
        return names[str(source)]
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"
    if path.suffix or len(path.parts) > 1 or path.is_dir():
        raise InputError(f"{source}: there is no such scenario file.")
    raise unknown("scenario", source, names)


def read_table(path: Path) -> Table:
    note_input(path)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path}: a scenario file is at most {LARGEST_FILE // 2**20} MiB.")
    try:
        content = path.read_text("utf-8-sig")
        table = tomllib.loads(content, parse_float=read_decimal)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        # The line's repr shows what an editor hides, such as a no-break space.
        at = re.search(r"\(at line (\d+)", str(error))
        line = content.split("\n")[int(at[1]) - 1] if at else None
        shown = f" Fix {line!r:.80}" if at else ""
        if path.suffix.lower() in (".csv", ".tsv", ".arff"):
            shown = " For a table of data, use online-nn replay."
        raise InputError(f"{path} is not valid TOML: {error}.{shown}") from None
    if not table:
        raise InputError(f"{path} is empty. A scenario has [process] and [target], or [data].")
    return table
