"""A line of JSON for each row, as soon as it is scored."""

from __future__ import annotations

import json
import os
from typing import TextIO

from online_nn.learners.base import facts_of
from online_nn.simulation.sheet import Sheet


class Live:
    """A `Watch`. A row that is not scored has no prediction, and is no mistake."""

    def __init__(self, out: TextIO) -> None:
        self._out, self._row = out, 0

    def __call__(self, sheet: Sheet) -> None:
        rows, decode, lines = range(self._row, sheet.scored), sheet.codes.decode, []
        places = sheet.places(rows.start, len(rows))
        pairs = zip(sheet.prediction[places].tolist(), sheet.label[places].tolist(), strict=True)
        asks = facts_of(sheet.heading.learner).ask_beyond is not None
        asked = sheet.column("log.asked") if asks else None
        for row, (said, label) in zip(rows, pairs, strict=True):
            scored = row >= sheet.heading.first
            answer = {
                "row": row,
                "prediction": decode(said) if scored else None,
                "label": decode(label),
                "mistake": scored and said != label,
            }
            if asked is not None:
                answer["asked"] = not scored or bool(asked[row - sheet.start])
                answer["prediction"] = None if answer["asked"] else answer["prediction"]
            lines.append(json.dumps(answer) + "\n")
        self._row = rows.stop
        try:
            self._out.write("".join(lines))
            self._out.flush()
        except BrokenPipeError:  # The reader has gone, as after `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())
            raise KeyboardInterrupt from None
