"""The two ways in which a run goes wrong: bad input, and a fault in a user's own code."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message is one line that says what, where, and what to do."""


class RoundError(RuntimeError):
    """A process, target or learner raised during a run. Its own exception is the cause."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the closest choice or else all of them."""
    from difflib import get_close_matches

    names = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(str(name).casefold(), names, n=1):
        advice = f'Did you mean "{names[close[0]]}"?'
    elif names:
        shown = list(names.values())
        advice = f"Choose from: {', '.join(shown[:20])}{', …' if shown[20:] else '.'}"
    else:
        advice = "There is none to choose from."
    return InputError(f'Unknown {what} "{name}". {advice}')
