"""A memory policy."""

import online_nn as nn


@nn.register("memory", "stale")
class Stale:
    """Forgets a row once it has misled."""

    def evict(self, row, neighbor, mistake):
        return [neighbor] if mistake and neighbor >= 0 else []
