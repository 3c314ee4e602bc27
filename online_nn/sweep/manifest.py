"""All that decides a sweep's results, so that a folder never mixes two sweeps."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from attrs import asdict, evolve, frozen

from online_nn.core.versions import versions
from online_nn.sweep.grid import canonical, without_folders
from online_nn.sweep.job import Job

_FILE = "the file "


@frozen
class Manifest:
    fixed: dict[str, str]
    inputs: dict[str, str]
    """The digests of data files and of plug-ins' code."""
    axes: dict[str, list[str]]
    trials: int
    versions: dict[str, str]

    @classmethod
    def of(cls, job: Job) -> Manifest:
        grid = job.grid
        fixed: dict[str, object] = {"the swept keys": sorted(grid.axes)}
        for head, part in grid.table.items():
            if not isinstance(part, dict):
                fixed[head] = part
            elif head not in grid.axes | grid.overrides:
                fixed |= {f"{head}.{key}": value for key, value in part.items()}
        free = {"description", "trials", *grid.axes}
        return cls(
            {key: canonical(v) for key, v in (fixed | grid.overrides).items() if key not in free},
            job.code.digests | {_FILE + name: digest for name, digest in job.digests.items()},
            {key: list(map(canonical, axis)) for key, axis in grid.axes.items()},
            0 if "trials" in grid.axes else grid.trials(0),
            versions(),
        )._without_folders()

    @classmethod
    def read(cls, text: str) -> Manifest:
        fields = json.loads(text)
        if "versions" not in fields:  # Format 1.
            own = json.loads(fields["fixed"].pop("the version of online-nn"))
            fields["versions"] = {"online-nn": own}
        return cls(**fields)._without_folders()

    def text(self) -> str:
        return json.dumps(asdict(self))

    def _without_folders(self) -> Manifest:
        def private(name: str) -> str:
            return str(json.loads(without_folders(canonical(name))))

        inputs = {
            _FILE + private(key.removeprefix(_FILE)) if key.startswith(_FILE) else key: digest
            for key, digest in self.inputs.items()
        }
        fixed = {key: without_folders(value) for key, value in self.fixed.items()}
        axes = {key: list(map(without_folders, values)) for key, values in self.axes.items()}
        return evolve(self, fixed=fixed, inputs=inputs, axes=axes)

    def changes(self, new: Manifest, cells: Iterable[str], code: bool) -> Iterator[str]:
        """More values and more trials are no change, so long as every old result still belongs."""
        for key in self.fixed | new.fixed:
            if self.fixed.get(key) != new.fixed.get(key):
                yield f"{key} changed"
        listed = {key: set(values) for key, values in new.axes.items()}
        for cell in cells if self.axes != new.axes else ():
            for key, value in json.loads(cell).items():
                if canonical(value) not in listed[key]:
                    yield f"{key} no longer lists {canonical(value):.60}"
        for key, digest in self.inputs.items():
            if new.inputs.get(key) != digest and (code or key.startswith(_FILE)):
                yield f"{key} changed"
        if new.trials < self.trials:
            yield f"it has {self.trials} trials"
