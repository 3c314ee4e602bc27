"""An exact, fast simulator for online nearest-neighbor learning.

Names load on first use, so that `online-nn --help` is instant. `__init__.pyi` lists them.
"""

from typing import TYPE_CHECKING

import lazy_loader

from online_nn.core import display

if TYPE_CHECKING:
    from online_nn.simulation.trace import Trace

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _as_html(trace: "Trace") -> str:
    from online_nn.viz.report import trace_html

    return trace_html(trace)


display.as_html = _as_html
