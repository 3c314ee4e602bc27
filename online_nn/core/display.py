"""How a trace shows itself in a notebook. Pictures lie far above traces, so the package sets it."""

from collections.abc import Callable

as_html: Callable[..., str] = repr
