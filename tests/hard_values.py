"""Ways to fill an array of a given shape that are hard on a search."""

VALUES = {
    "uniform": lambda rng, shape: rng.random(shape),
    "bits": lambda rng, shape: rng.integers(2, size=shape) * 1.0,
    "grid": lambda rng, shape: rng.integers(-4, 5, size=shape) * 1.0,
    "decimals": lambda rng, shape: rng.integers(12, size=shape) / 10,
    "ulps": lambda rng, shape: 1 + rng.integers(-5, 6, size=shape) * 2.0**-52,
    "far": lambda rng, shape: 1.7e9 + rng.integers(9, size=shape) / 3,
    "tiny": lambda rng, shape: rng.integers(9, size=shape) * 1e-200,
    "huge": lambda rng, shape: rng.integers(-9, 9, size=shape) * 1e299,
    "subnormal": lambda rng, shape: rng.integers(9, size=shape) * 5e-324,
    "all scales": lambda rng, shape: rng.choice(
        [-1e200, -3, 0, 1e-200, 2e-200, 1e-9, 1, 1e200], shape
    ),
    "sorted": lambda rng, shape: rng.random(shape).cumsum(axis=0),
}
