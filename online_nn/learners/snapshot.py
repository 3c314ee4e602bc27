"""All that a started k-NN is, with live rows alone; and the file that holds it.

The file is a NumPy archive without pickles: the rows as arrays, and all else as JSON.
"""

from __future__ import annotations

import io
import zlib
from collections.abc import Hashable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from online_nn.core import encoding
from online_nn.core.description import GIVEN, UNREGISTERED, Table, describe, kind_of
from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.parameters import Parameters
from online_nn.core.points import Array, Block, Floats
from online_nn.core.writing import File, whole_file
from online_nn.learners.memory import Memory
from online_nn.learners.schedule import Computed
from online_nn.learners.timetable import Timetable
from online_nn.learners.vote import Vote
from online_nn.neighbors.store import Contents
from online_nn.spaces import Space

FORMAT = 1
_CHECKSUM = sha256().digest_size


class Snapshot(NamedTuple):
    rule: Parameters
    vote: Vote
    codes: Codebook
    memory: Memory
    timetable: Timetable | None
    space: Space
    contents: Contents
    feature_names: list[Hashable]
    scores: Floats
    """Under "auto", how each candidate has done."""

    def save(self, path: File) -> None:
        for part in self.rule, self.memory:
            if kind_of(part).startswith(UNREGISTERED):
                name = type(part).__name__
                raise InputError(f"{name} could not be built again. Register it with a kind first.")
        if any(isinstance(k, Computed) for k in (*self.vote.ks, getattr(self.memory, "size", 0))):
            raise InputError('A function cannot be saved. Write the schedule as text: "5*log".')
        contents, timetable = self.contents, self.timetable or Timetable()
        has_coordinates = bool(self.space.coordinates)
        notes = {
            "format": FORMAT,
            "learner": describe(self.rule),
            "space": describe(self.space),
            "memory": {name: value for name, value in vars(self.memory).items() if name != GIVEN},
            "labels": self.codes.state(),
            "rounds": contents.rounds,
            "planned_from": timetable.first,
            "features": self.feature_names,
            "points": contents.points.exact if has_coordinates else list(contents.points.x),
        }
        archive = io.BytesIO()
        np.savez(
            archive,
            notes=np.frombuffer(encoding.dumps(notes).encode(), np.uint8),
            rows=contents.rows,
            x=contents.points.x if has_coordinates else np.empty(0),
            labels=contents.payload,
            expires=contents.expires,
            planned=timetable.expires,
            scores=self.scores,
        )
        with whole_file(path) as draft, draft.open("wb") as file:
            file.writelines([archive.getbuffer(), sha256(archive.getbuffer()).digest()])

    def filled(self, notes: Table, arrays: dict[str, Array]) -> Snapshot:
        """This snapshot of a fresh learner, with the state that a file holds."""
        vars(self.memory).update(notes["memory"])
        self.codes.restore(notes["labels"])
        if self.space.coordinates:
            points = Block(arrays["x"], notes["points"])
        else:
            points = Block(np.fromiter(notes["points"], object, len(notes["points"])))
        return self._replace(
            timetable=self.timetable and Timetable(notes["planned_from"], arrays["planned"]),
            contents=Contents(
                notes["rounds"], arrays["rows"], points, arrays["labels"], arrays["expires"]
            ),
            feature_names=notes["features"],
            scores=arrays["scores"],
        )


def read(path: File) -> tuple[Table, dict[str, Array]]:
    """The notes and the arrays of a saved learner."""
    from zipfile import BadZipFile

    try:
        content = memoryview(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        archive = content[:-_CHECKSUM]
        if sha256(archive).digest() != content[-_CHECKSUM:]:
            raise ValueError("it does not match its checksum")
        arrays = dict(np.load(io.BytesIO(archive), allow_pickle=False))
        notes = encoding.loads(arrays.pop("notes").tobytes().decode())
        version = notes["format"]
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is no saved learner: {error}.") from None
    if version != FORMAT:
        raise InputError(f"{path} has format {version}, and this version reads {FORMAT}. Upgrade.")
    return notes, arrays
