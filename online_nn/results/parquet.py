"""One trial as a Parquet file, with a line for each row."""

from __future__ import annotations

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from online_nn.catalog import kinds
from online_nn.core.description import Table
from online_nn.core.encoding import from_hex, to_hex
from online_nn.core.errors import InputError
from online_nn.core.points import NEVER, Array, as_labels
from online_nn.results.settling import Page, Settler
from online_nn.simulation.arrivals import Arrivals
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.trace import Trace
from online_nn.spaces import VectorSpace

if TYPE_CHECKING:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

FORMAT = 2
_ROWS, _DEEP_ROWS = 2**19, 256
"""In a row group. The digits of deep points can run to a gigabyte, so they go a few at a time."""
_NOTES = ("first", "delay", "task", "partial", "seed", "trial")


class TrialFile:
    """A sink for the chunks of one trial. The file is whole once it is closed."""

    def __init__(self, path: Path) -> None:
        self._path, self._settler = path, Settler(self._write)
        self._writer: ParquetWriter | None = None
        self._notes: Table = {}
        self._boxed: list[str] = []
        """The columns whose cells are JSON, as they have no one type."""

    def __call__(self, chunk: Chunk) -> None:
        if not chunk.start:
            self._notes = {key: getattr(chunk, key) for key in _NOTES}
            if isinstance(chunk.space, VectorSpace):
                self._notes["space"] = kinds.describe("space", chunk.space)  # With fitted weights.
        self._notes["partial"] = chunk.partial
        self._settler(chunk)

    def close(self) -> None:
        if self._writer:
            notes = {"format": FORMAT, "json": self._boxed} | self._notes
            self._writer.add_key_value_metadata({"online-nn": json.dumps(notes)})
            self._writer.close()
            self._writer = None

    def _write(self, page: Page) -> None:
        points, count = page.points, len(page.points)
        axes = {f"x{i + 1}": x for i, x in enumerate(points.T)} if points.ndim > 1 else {}
        columns = (axes or {"point": points}) | page.columns
        cuts = sorted({*range(0, count, _ROWS), *sorted(page.exact)[::_DEEP_ROWS], count})
        for start, stop in pairwise(cuts if count or self._writer else [0, 0]):
            self._append(self._table(page, columns, range(start, stop)))

    def _table(self, page: Page, columns: dict[str, Array], rows: range) -> pa.Table:
        import pyarrow as pa

        part, boxed = {}, len(self._boxed)
        written = {field.name: field.type for field in self._writer.schema} if self._writer else {}
        for name, column in columns.items():
            cells = column[rows.start : rows.stop]
            if name not in self._boxed and cells.dtype != object:
                part[name] = pa.array(cells)
                if part[name].type == written.get(name, part[name].type):
                    continue
            if name not in self._boxed:
                self._boxed.append(name)
            part[name] = _boxed(cells.tolist())
        if page.expires is not None:
            expires = page.expires[rows.start : rows.stop]
            part["expires"] = pa.array(expires, mask=expires == NEVER)
        if page.exact or "exact" in written:
            exact = list(map(page.exact.get, rows))
            part["exact"] = pa.array([x and to_hex(x) for x in exact], pa.large_string())
            part["generic"] = pa.array([x and x.generic for x in exact], pa.bool_())
        table = pa.table(part)
        if self._writer and (table.schema != self._writer.schema or self._boxed[boxed:]):
            self._widen(table.schema, self._boxed[boxed:])
        return table

    def _append(self, table: pa.Table) -> None:
        from pyarrow.parquet import ParquetWriter

        self._writer = self._writer or ParquetWriter(
            self._path,
            table.schema,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
        )
        self._writer.write_table(table)

    def _widen(self, schema: pa.Schema, newly_boxed: list[str]) -> None:
        """Write the rows so far again, as later ones brought a new column or a new type."""
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        self.close()
        narrow = self._path.replace(self._path.with_suffix(".narrow"))
        with ParquetFile(narrow) as file:
            for old in map(file.read_row_group, range(file.num_row_groups)):
                part = {}
                for name in schema.names:
                    blank = np.full(len(old), np.nan) if "." in name else pa.nulls(len(old))
                    part[name] = old[name] if name in old.schema.names else pa.array(blank)
                    if name in newly_boxed:
                        part[name] = _boxed(part[name].to_pylist())
                self._append(pa.table(part).cast(schema))
        narrow.unlink()


def _boxed(cells: list[object]) -> pa.Array:
    import pyarrow as pa

    return pa.array(map(_to_json, cells), pa.string())


def _to_json(value: object) -> str:
    try:
        return json.dumps(value, default=lambda item: item.tolist())
    except (AttributeError, TypeError):
        raise InputError(
            f"{value!r:.60} cannot be saved: use numbers, text or tuples of them."
        ) from None


def _from_json(text: str) -> object:
    def frozen_up(value: object) -> object:
        return tuple(map(frozen_up, value)) if isinstance(value, list) else value

    return frozen_up(json.loads(text))


def if_known(key: str, values: Table | None) -> object:
    with suppress(InputError):
        return (
            kinds.build(key, values) if values and values.get("kind") in kinds.KINDS[key] else None
        )
    return None


def read_trace(path: Path, setting: Table) -> Trace:
    import polars as pl

    with path.open("rb") as file:
        notes = json.loads(pl.read_parquet_metadata(file)["online-nn"])
    frame = pl.read_parquet(path, glob=False)

    def column(name: str) -> Array:
        if name in notes["json"]:
            return np.fromiter(map(_from_json, frame[name]), object, len(frame))
        return (
            as_labels(frame[name].to_list())
            if frame[name].dtype == pl.String
            else frame[name].to_numpy(writable=True)
        )

    def group(prefix: str) -> dict[str, Array]:
        return {
            name[len(prefix) :]: column(name) for name in frame.columns if name.startswith(prefix)
        }

    exact = {}
    if "exact" in frame:
        rows = frame.select("exact", "generic").with_row_index().drop_nulls().iter_rows()
        exact = {row: from_hex(text, generic) for row, text, generic in rows}
    setting = setting | {"space": if_known("space", notes.get("space")) or setting["space"]}
    trace = Trace(
        column("point") if "point" in frame else np.column_stack(list(group("x").values())),
        column("label"),
        column("prediction"),
        column("neighbor"),
        column("memory"),
        exact=exact,
        truth=column("truth") if "truth" in frame else None,
        by_k=group("k."),
        expires=frame["expires"].fill_null(NEVER).to_numpy() if "expires" in frame else None,
        log=group("log."),
        statistics=group("statistic."),
        time=column("time") if "time" in frame else None,
        arrivals=Arrivals.at(column("usable_from")) if "usable_from" in frame else None,
        **{key: notes[key] for key in _NOTES},
        **setting,
    )
    vars(trace).update(
        {
            name: column(name)
            for name in ("distance", "log_distance", "excess", "hits", "mistake")
            if name in frame
        }
    )
    return trace
