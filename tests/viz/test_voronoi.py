"""Cells against brute force, and the inputs that break triangulations."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import online_nn as nn
from online_nn.viz.cells import draw_cells
from online_nn.viz.picture.scene import Scene
from online_nn.viz.picture.voronoi import voronoi

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def owners(cells, count, probes):
    inside = np.array(
        [cells.path(np.arange(count) == i).contains_points(probes) for i in range(count)]
    )
    assert (inside.sum(axis=0) == 1).all()
    return inside.argmax(axis=0)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", [(1, 1), (1, 4)])
@pytest.mark.parametrize("kind", ["uniform", "lattice", "row", "diagonal", "outside"])
def test_cells_match_brute_force(metric, weights, kind):
    rng, weights = np.random.default_rng(1), np.array(weights, float)
    sites = {
        "uniform": rng.random((60, 2)),
        "lattice": rng.integers(9, size=(40, 2)) / 8,
        "row": np.column_stack([rng.permutation(9) / 8, np.full(9, 0.5)]),
        "diagonal": np.repeat(rng.permutation(9)[:, None] / 8, 2, axis=1),
        "outside": rng.normal(0.5, 1.5, (60, 2)),
    }[kind]
    # On this lattice distances are exact, so ties over whole regions go to the earliest site.
    probes = rng.integers(2**24, size=(1500, 2)) / 2**24
    expected = cdist(probes * weights, sites * weights, METRICS[metric]).argmin(axis=1)
    assert (owners(voronoi(sites, metric, weights), len(sites), probes) == expected).all()


def test_a_weight_of_zero_leaves_strips():
    sites = np.array([(0.2, 0.1), (0.2, 0.9), (0.6, 0.5)])
    probes = np.array([(0.21, 0.9), (0.39, 0.5), (0.41, 0.1)])
    assert owners(voronoi(sites, weights=np.array([1.0, 0])), 3, probes).tolist() == [0, 0, 2]


def final_cells(points):
    scene = Scene(nn.replay(points, np.arange(len(points)) % 2))
    return scene, scene.layer(len(points) - 1, scene.whole)


@pytest.mark.parametrize("points", [[(0, 0), (1, 0), (2, 0)], [(0,), (1,), (2,)]])
def test_collinear_points(points):
    scene, layer = final_cells(points)
    across = layer.cells.path(np.arange(3) == 1).vertices[:, 0]
    borders = [
        float(scene.whole.at([u] * scene.chart.dim)[0]) for u in (across.min(), across.max())
    ]
    assert borders == pytest.approx([0.5, 1.5])


@pytest.mark.parametrize("metric", METRICS)
def test_one_point_and_repeated_points(metric):
    probes = np.random.default_rng(0).random((200, 2))
    assert (owners(voronoi(np.array([(0.9, 0.1)]), metric), 1, probes) == 0).all()
    repeated = np.array([(0.2, 0.3), (0.7, 0.6)] * 3)
    assert set(owners(voronoi(repeated, metric), 6, probes)) == {0, 1}


def test_a_tight_cluster_far_from_the_origin():
    points = np.array([40, 10]) + np.random.default_rng(0).uniform(-7e-6, 7e-6, (50, 2))
    _, layer = final_cells(points)
    assert owners(layer.cells, 50, layer.places).tolist() == list(range(50))


def test_draw_cells_uses_the_traces_coordinates():
    trace = nn.replay([(10, 5), (11, 6), (12, 5)], ["$a", "b", "$a"])
    ax = draw_cells(trace, Figure().add_subplot())
    ax.figure.draw_without_rendering()
    drawn = np.vstack([line.get_transform().transform(line.get_xydata()) for line in ax.lines])
    assert ax.transData.inverted().transform(drawn) == pytest.approx(trace.points[[0, 2, 1]])
    with pytest.raises(nn.InputError, match="row"):
        draw_cells(trace, ax, row=3)
