"""Opening a saved learner."""

from __future__ import annotations

from online_nn.catalog import kinds
from online_nn.core.description import UNREGISTERED
from online_nn.core.errors import InputError
from online_nn.core.writing import File
from online_nn.learners import snapshot
from online_nn.learners.running import RunningKNN
from online_nn.spaces import Space


def load_learner(path: File, space: Space | None = None) -> RunningKNN:
    """A learner that goes on exactly as the saved one would. Opening it runs no code of the file's.

    Register any kinds of your own first. `space` stands in for one that has no kind.
    """
    notes, arrays = snapshot.read(path)
    try:
        if space is None and (kind := notes["space"]["kind"]).startswith(UNREGISTERED):
            name = kind.removeprefix(UNREGISTERED)
            raise InputError(f"{path} holds a learner for the space {name}. Pass it as `space`.")
        rule = kinds.build("learner", notes["learner"])
        learner: RunningKNN = rule.start(space or kinds.build("space", notes["space"]))
        learner.__setstate__(learner.__getstate__().filled(notes, arrays))
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error!r:.80}.") from None
    return learner
