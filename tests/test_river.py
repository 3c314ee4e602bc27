import pickle

import numpy as np
import oracle
import pytest
from river import (
    checks,
    dummy,
    ensemble,
    evaluate,
    feature_extraction,
    forest,
    linear_model,
    metrics,
    naive_bayes,
    neighbors,
    preprocessing,
    tree,
)

import online_nn as nn
from online_nn.catalog.checks import check_learner
from online_nn.processes import IID, Smoothed
from online_nn.river import KNNClassifier, KNNRegressor, Rival

X = np.random.default_rng(0).random((200, 2))
Y = X.sum(axis=1) > 1


def stream(labels):
    for row, ((a, b), y) in enumerate(zip(X.tolist(), labels.tolist(), strict=True)):
        yield ({"a": a, "b": b} if row % 2 else {"b": b, "a": a}), y


def nearest():
    return np.array([np.linalg.norm(X[:n] - X[n], axis=1).argmin() for n in range(1, len(X))])


def test_progressive_validation_matches_brute_force():
    score = evaluate.progressive_val_score(stream(Y), KNNClassifier(), metrics.Accuracy())
    assert score.get() == pytest.approx(np.mean(Y[nearest()] == Y[1:]))
    area = evaluate.progressive_val_score(stream(Y), KNNClassifier(k=5).clone(), metrics.ROCAUC())
    assert area.get() > 0.9


def test_regression_matches_brute_force():
    y, model = X[:, 0], KNNRegressor()
    error = evaluate.progressive_val_score(stream(y), model, metrics.MAE()).get()
    assert error == pytest.approx(np.abs(np.append(0, y[nearest()]) - y).mean())


@pytest.mark.parametrize("x", [{"a": None}, {"a": 1, "c": "dry"}, {"a": 1, "b": "dry"}])
def test_features_that_are_no_numbers_are_refused(x):
    model = KNNClassifier()
    model.learn_one({"a": 0, "b": 0}, "yes")
    with pytest.raises(nn.InputError, match="feature"):
        model.predict_one(x)


def test_rivers_own_nearest_neighbor_meets_the_same_adversary_as_ours():
    theirs = neighbors.KNNClassifier(1, engine=neighbors.LazySearch(window_size=1000))
    ours, rival = (
        nn.simulate(Smoothed(0.3), nn.Ball(), learner, steps=150, space=nn.Cube(2))
        for learner in (Rival(KNNClassifier()), Rival(theirs))
    )
    assert ours.mistakes > 5 and ours.prediction.tolist() == rival.prediction.tolist()


@pytest.mark.parametrize(
    "model",
    [
        tree.HoeffdingTreeClassifier(),
        naive_bayes.GaussianNB(),
        preprocessing.StandardScaler() | forest.ARFClassifier(n_models=2, grace_period=10),
        ensemble.BaggingClassifier(linear_model.LogisticRegression(), n_models=2),
        ensemble.VotingClassifier([naive_bayes.GaussianNB(), forest.ARFClassifier(n_models=1)]),
        linear_model.LinearRegression(),
    ],
    ids=str,
)
def test_rivals_are_seeded_and_pure(model):
    assert check_learner(Rival(model)) is None


def test_a_binary_model_learns_any_two_labels_and_refuses_a_third():
    rival = Rival(preprocessing.StandardScaler() | linear_model.LogisticRegression())
    trace = nn.simulate(IID(), lambda x: "rain" if x[0] > 0.5 else "dry", rival, steps=300)
    assert trace.late_rate < 0.1
    with pytest.raises(nn.InputError, match="a third"):
        nn.simulate(IID(), lambda x: int(3 * x[0]), rival, steps=50)


def test_no_answer_is_the_latest_label():
    class Silent(dummy.PriorClassifier):
        def predict_one(self, x):
            return None

    trace = nn.simulate(IID(), nn.Threshold(), Rival(Silent()), steps=50)
    assert trace.prediction[1:].tolist() == trace.label[:-1].tolist()


def test_every_label_seen_is_a_key_so_a_miss_costs_cross_entropy():
    model = KNNClassifier(window=5)
    for n, label in enumerate("abbbbbc"):
        model.learn_one({"x": n}, label)
    assert model.predict_proba_one({"x": 6}) == {"a": 0, "b": 0, "c": 1}
    score = evaluate.progressive_val_score(stream(Y), KNNClassifier(), metrics.CrossEntropy())
    missed = np.mean(Y[nearest()] != Y[1:])
    assert score.get() == pytest.approx(-np.log(1e-15) * missed, rel=0.15)


def test_a_regressor_says_zero_before_it_learns():
    from river import ensemble

    assert KNNRegressor().predict_one({"x": 1}) == 0.0
    bagged = ensemble.BaggingRegressor(KNNRegressor(), seed=0)
    assert evaluate.progressive_val_score(stream(X[:, 0]), bagged, metrics.MAE()).get() < 0.1


@pytest.mark.parametrize("join", ["union", "product", "vote"])
def test_a_rival_seeds_every_part(join):
    from river import ensemble, feature_extraction, linear_model, preprocessing

    sampler, other = feature_extraction.RBFSampler(n_components=5), preprocessing.StandardScaler()
    model = (sampler * other if join == "product" else sampler + other) | linear_model.Perceptron()
    if join == "vote":
        model = ensemble.VotingClassifier([model, model.clone()], use_probabilities=False)
    runs = [nn.replay(X, Y, Rival(model), seed=seed).prediction.tolist() for seed in (0, 0, 1)]
    assert runs[0] == runs[1] != runs[2]


def test_an_example_is_a_dict_whose_large_integers_are_kept():
    model = KNNClassifier()
    for call in model.predict_one, lambda x: model.learn_one(x, 0):
        with pytest.raises(nn.InputError, match="is a dict"):
            call([0.5, 0.5])
    for n in 0, 100:
        model.learn_one({"t": 17 * 10**17 + n}, n)
    assert model.predict_one({"t": 17 * 10**17 + 90}) == 100
    with pytest.raises(nn.InputError, match="is a dict"):
        model.predict_one([0.5])


@pytest.mark.parametrize(
    "model",
    [
        KNNClassifier(),
        KNNRegressor(),
        KNNClassifier("auto", "auto"),
        KNNRegressor(3, 50, "distance"),
    ],
    ids=repr,
)
def test_rivers_own_checks(model):
    checks.check_estimator(model)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "hamming"])
@pytest.mark.parametrize(("k", "window"), [(1, None), (3, 40)])
@pytest.mark.parametrize(
    "values", [[0.1, 0.2, 0.3, -0.1], [1.0, 2**60 + 1, 2.0**60, 1e-200, 1e200]]
)
def test_features_that_come_and_go_equal_brute_force(metric, k, window, values):
    """They outgrow their columns several times, and then go sparse."""
    rng, model, dense, said = (
        np.random.default_rng(0),
        KNNClassifier(k, window, metric=metric),
        [],
        [],
    )
    labels = rng.integers(0, 5, 90).tolist()
    for row, label in enumerate(labels):
        names = (
            {row, *rng.integers(0, 4, 2).tolist()} if row < 70 else rng.integers(0, 6, 2).tolist()
        )
        example = {name: values[rng.integers(len(values))] for name in names}
        dense.append([example.get(name, 0) for name in range(70)])
        said.append(model.predict_one(example))
        model.learn_one(example, label)
        model = pickle.loads(pickle.dumps(model)) if row == 80 else model
    assert said[1:] == oracle.predictions(oracle.neighbors(dense, k, metric, window), labels)[1:]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
def test_behind_rivers_encoders(kind, metric):
    rng = np.random.default_rng(0)
    words = [" ".join(f"w{i}" for i in rng.zipf(1.3, 5) % 200) for _ in range(1300)]
    shops = [{"shop": f"s{i % 17}", "day": f"d{i % 7}"} for i in rng.integers(0, 999, 300)]
    for encoder, examples in (
        (feature_extraction.TFIDF(), words),
        (preprocessing.OneHotEncoder(), shops),
    ):
        pipeline, seen = encoder | kind(window=200, metric=metric), []
        for row, example in enumerate(examples):
            if row % 50 == 49:
                names = list(query := encoder.transform_one(example))
                keys = []
                for old in seen[-200:]:
                    both = [*names, *old.keys() - query.keys()]
                    pair = (
                        oracle.exactly([float(x.get(n, 0)) for n in both]) for x in (query, old)
                    )
                    keys.append(oracle.key(*pair, metric))
                assert pipeline.predict_one(example) == max(row - 200, 0) + keys.index(min(keys))
            pipeline.learn_one(example, row)
            seen.append(encoder.transform_one(example))
