"""A statistic."""

import online_nn as nn


@nn.register("statistic", "far")
def far(chunk, radius=0.1):
    """Whether the neighbor is beyond a radius."""
    return chunk.distance > radius
