"""The shipped scenarios, a TOML file each."""

_NAMES = {
    "Start here": (
        "iid-threshold worst-case smoothed-threshold iid-ball worst-case-ball smoothed-ball weather"
    ),
    "How well the adversary can aim": (
        "random-walk gaussian small-sigma planner uniformly-dominated small-alpha budgeted "
        "bursts adversary"
    ),
    "How hard the target and the space are": (
        "separated fractal fat-cantor iid-rational blanchard sphere torus tree not-doubling"
    ),
    "Noise, and the choice of k": (
        "cover-hart stone tsybakov local-k regression bias-variance smoothed-noise noise-sorter"
    ),
    "Dimension": ("neighbor-radius curse-of-dimension sheet irrelevant-features"),
    "Small memories, and other learners": (
        "window reservoir growing-window mistakes-only erm-iid erm-adversary hedge"
    ),
}
CHAPTERS = {title: names.split() for title, names in _NAMES.items()}
"""Every one, in the order in which to teach them."""
