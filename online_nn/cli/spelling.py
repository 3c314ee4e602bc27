"""The mathematical signs in letters, for a stream whose encoding lacks them."""

from __future__ import annotations

import codecs
import io
import sys

_WORDS = {"σ": "sigma", "α": "alpha", "β": "beta", "δ": "delta", "ε": "epsilon", "η": "eta"}
_WORDS |= {"ν": "nu", "ρ": "rho", "π": "pi", "Σ": "sum", "√": "sqrt ", "∞": "infinity"}
_SIGNS = {"≥": ">=", "≤": "<=", "≠": "!=", "≈": "~", "→": "->", "±": "+/-", "·": "*", "×": "x"}
_SIGNS |= {"⌊": "floor(", "⌋": ")", "…": "...", "–": "-", "−": "-", "′": "'", "ʲ": "^j"}
_SIGNS |= {"₁": "1", "₂": "2", "²": "^2", "³": "^3", "⁴": "^4", "⁵": "^5", "⁶": "^6"}
_SPELLED = str.maketrans(_WORDS | _SIGNS)


def _spell(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_SPELLED)
    return text.encode("ascii", "backslashreplace"), error.end


def spell_out_signs() -> None:
    codecs.register_error("online-nn", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="online-nn")
