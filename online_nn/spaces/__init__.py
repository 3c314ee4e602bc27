"""Instance spaces: a metric and a reference measure ν."""

from online_nn.core.description import named
from online_nn.spaces.base import Space, VectorSpace
from online_nn.spaces.cube import Cube
from online_nn.spaces.sphere import Sphere
from online_nn.spaces.torus import Torus
from online_nn.spaces.ultrametric import Ultrametric

KINDS = named(
    {
        "cube": Cube,
        "sphere": Sphere,
        "torus": Torus,
        "ultrametric": Ultrametric,
    }
)

__all__ = ["KINDS", "Cube", "Space", "Sphere", "Torus", "Ultrametric", "VectorSpace"]
