"""The versions that can change what a seed draws."""

from functools import cache


@cache
def versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in ("online-nn", "numpy", "scipy")}
