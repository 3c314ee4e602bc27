"""Each result by a plain name, with its source and the number that it has there."""

SEPARATED = "the separated-classes theorem (Dasgupta and So, Proposition 2)"
TOUCHING = "the witness for touching classes (Dasgupta and So, Proposition 2)"
NEGLIGIBLE = "the negligible-boundary theorem (Dasgupta and So, Theorem 7)"
UNIVERSAL = "the universal consistency theorem (Dasgupta and So, Theorem 12)"
ERGODIC_IS_NOT_ENOUGH = "the anchor counterexample (Blanchard, 2022)"
CAPPED = "the capped rule's theorem (Blanchard, 2022)"
ANY_IID = "the classical theorem for i.i.d. points"
SEPARATED_IN_TURN = "the separated-classes theorem, for a growing k or a window"
CONTINUOUS = "uniform continuity"
CONSTANT = "a constant target"

FINITELY_MANY = (SEPARATED, CONSTANT)
"""The results that allow only finitely many mistakes."""
