"""`auto` on streams that had no part in its design, against the best fixed learner in hindsight."""

from itertools import chain, islice

import numpy as np
from river import datasets
from river.datasets import synth
from sklearn import datasets as toys

import online_nn as nn
from benchmarks.harness import Row, best_of

AUTO = nn.KNN("auto", "auto")
KS = (1, 2, 3, 5, 7, 11, 15, 21, 31, 45, 63, 101, 151)
WINDOWS = (20, 50, 100, 200, 500, 1000, 2000, 5000, None)


def arrays(*parts, rows=None):
    examples = list(chain.from_iterable(islice(part, rows) for part in parts))
    x = np.array([list(features.values()) for features, _ in examples], float)
    return x, np.array([label for _, label in examples])


def scaled(x, y):
    deviation = x[:100].std(axis=0)
    return x / np.where(deviation > 0, deviation, 1), y


def streams():
    rng = np.random.default_rng(77)
    for name, load in ("digits", toys.load_digits), ("breast cancer", toys.load_breast_cancer):
        x, y = load(return_X_y=True)
        order = rng.permutation(len(y))
        yield name, (x[order], y[order])
    yield "phishing", arrays(datasets.Phishing())
    yield "bananas", arrays(datasets.Bananas())
    yield "image segments", scaled(*arrays(datasets.ImageSegments()))
    yield "moons", toys.make_moons(20_000, noise=0.35, random_state=1)
    clusters = {"n_informative": 6, "flip_y": 0.1, "random_state": 2}
    yield "clusters", toys.make_classification(10_000, 12, **clusters)
    plane = synth.Hyperplane(seed=1, n_features=6, n_drift_features=4, mag_change=0.01)
    yield "a turning plane", arrays(plane, rows=30_000)
    moving = synth.RandomRBFDrift(1, 2, 4, 5, change_speed=0.0005, n_drift_centroids=30)
    yield "moving clusters", arrays(moving, rows=20_000)
    yield "LED", arrays(synth.LED(seed=1, noise_percentage=0.1), rows=10_000)
    yield "waveform", arrays(synth.Waveform(seed=1), rows=10_000)
    yield "sine", arrays(*(synth.Sine(i % 4, seed=i) for i in range(5)), rows=4000)
    yield "STAGGER", arrays(*(synth.STAGGER(i % 3, seed=i) for i in range(6)), rows=2500)
    yield "Agrawal", scaled(*arrays(synth.Agrawal(2, seed=1), rows=15_000))


def points_behind(x, y):
    traces = (nn.replay(x, y, nn.KNN(KS, window)) for window in WINDOWS)
    best = min(np.mean(said[1:] != y[1:]) for trace in traces for said in trace.by_k.values())
    return 100 * (nn.replay(x, y, AUTO).mistake_rate - best)


def measure():
    behind = sorted((points_behind(*stream), name) for name, stream in streams())
    (second, next_name), (worst, name) = behind[-2:]
    detail = f"{name}; then {second:.2f} on {next_name}; median {behind[len(behind) // 2][0]:.2f}"
    work = f"`auto`, worst of {len(behind)} streams: points of error more"
    yield Row(work, "the best fixed k and window", worst, 1, detail, at_most=True)
    x = np.random.default_rng(0).random((200_000, 2))
    y = x[:, 0] > x[:, 1]
    own, alone = (best_of(lambda one=one: nn.replay(x, y, one)) for one in (AUTO, nn.KNN(127)))
    detail = f"{own:.2f} s against {alone:.2f} s"
    yield Row("`auto`, 200,000 rows, d = 2", "its largest k alone", own / alone, 3, detail, True)
