"""The audit refutes liars, spares honest processes, and measures its sets truly."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import online_nn as nn
from online_nn.cli import main
from online_nn.processes import (
    IID,
    Budgeted,
    Domination,
    Process,
    RandomWalk,
    Smoothed,
    Sticky,
    UniformlyDominated,
)
from online_nn.theory.audit import Claim, audit
from online_nn.theory.families import Reference, families

QUICK = {"steps": 64, "trials": 20, "draws": 128}


class Liar(Smoothed):
    def rate(self, delta, dim=1):
        return min(delta / 0.1, 1)


@pytest.mark.parametrize(
    ("target", "space", "rounds"),
    [
        (nn.Threshold(), None, None),
        (nn.Ball(), None, [256]),
        (nn.Threshold(), nn.Sphere(), [256]),
    ],
)
def test_a_false_sigma_is_refuted(target, space, rounds):
    found = audit(Liar(sigma=0.001), target, space=space, steps=16, trials=2, rounds=rounds)
    assert found.result == found.given_past.result == "refuted"


@pytest.mark.parametrize(
    ("target", "space"), [(nn.Threshold(), nn.Cube(12)), (nn.Branch(), nn.Ultrametric())]
)
def test_the_region_of_error_is_found_where_no_box_fits_it(target, space):
    small = {"steps": 4, "trials": 1, "rounds": [4, 8, 16]}
    found = audit(Smoothed(), target, space=space, rate=Claim(), **small)
    refuting = {finding.set for finding in found.given_past.curve.findings if finding.refutes}
    assert "the learner's region of error" in refuting


@pytest.mark.parametrize("target", [nn.Threshold(), nn.Ball()])
def test_budgeted_is_dominated_on_average_but_not_given_the_past(target):
    found = audit(Budgeted(), target, steps=400, draws=64)
    assert (found.time_average.result, found.given_past.result) == ("not refuted", "refuted")
    assert found.result == "not refuted" and not found.given_past.claimed
    assert math.isqrt(n := found.given_past.curve.witness.round) ** 2 == n
    assert found.time_average.curve.estimates[0.01].share == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("process", "target", "space"),
    [
        (IID(), nn.Separated(gap=0.5), nn.Cube(2)),
        (IID(), nn.Branch(), nn.Ultrametric()),
        (Smoothed(), nn.Threshold(), None),
        (UniformlyDominated(alpha=0.1), nn.Threshold(), None),
        (RandomWalk(), nn.Wave(), None),
    ],
)
def test_honest_processes_are_seldom_refuted(process, target, space):
    small = {"steps": 40, "trials": 6, "draws": 96, "rounds": [2, 40], "level": 0.1}
    runs = [audit(process, target, space=space, seed=seed, **small) for seed in range(12)]
    assert sum(run.refuted for run in runs) <= 1


def test_estimates_match_closed_forms():
    walk = audit(RandomWalk(step=0.1), nn.Threshold(), steps=2000, rounds=[5], draws=4000)
    assert walk.given_past.curve.estimates[0.1].share == pytest.approx(0.5, abs=0.04)
    assert walk.time_average.curve.estimates[0.1].share == pytest.approx(0.1, abs=0.01)
    sticky = audit(Sticky(stay=0.7), nn.Ball(), steps=8, rounds=[8], draws=2000)
    assert sticky.given_past.curve.estimates[1e-12].share == pytest.approx(0.7, abs=0.04)


def thin_shell(past, rng, limit):
    x = rng.standard_normal((limit, 3))
    return 0.5 + x / np.linalg.norm(x, axis=1, keepdims=True) * 0.3


def thin_axis(past, rng, limit):
    x = rng.random((limit, 3))
    x[:, 1] = 0.7 + 1e-9 * x[:, 1]
    return x


def lattice(past, rng, limit):
    return rng.integers(4, size=(limit, 3)) / 4


def fractions(past, rng, limit):
    return tuple(map(Fraction, rng.random(3)))


def deep_box(past, rng, limit):
    return nn.Exact((Fraction(1, 3) + Fraction(u) / 10**150 for u in rng.random(3)), generic=True)


@pytest.mark.parametrize("process", [thin_shell, thin_axis, lattice, fractions, IID(sheet=2)])
def test_it_finds_where_a_process_concentrates(process):
    found = audit(process, nn.Ball(), space=nn.Cube(3), rate=Claim(alpha=0.5), rounds=[9], **QUICK)
    assert found.time_average.result == found.given_past.result == "refuted"
    assert found.time_average.curve.estimates[1e-6].share > 0.9


def test_it_sees_below_the_resolution_of_floats():
    # A set one float wide would be allowed a share of 2^(-52·3/100) = 0.34.
    found = audit(deep_box, nn.Ball(), space=nn.Cube(3), rate=Claim(alpha=0.01), **QUICK)
    assert found.refuted and found.given_past.curve.witness.measure < 1e-290


def test_the_grid_of_floats_is_not_taken_for_atoms():
    def narrow(past, rng, limit):
        return 0.75 + rng.random((limit, 1)) * 2.0**-48

    assert not audit(narrow, nn.Threshold(), rate=Claim(sigma=2.0**-48), **QUICK).refuted
    assert audit(narrow, nn.Threshold(), rate=Claim(sigma=2.0**-40), **QUICK).refuted


def test_rounds_of_one_run_are_not_taken_for_independent():
    class Stuck(Process):
        """Each round is a draw from ν, and always the same one."""

        domination = Domination.ERGODIC

        def rate(self, delta, dim=1):
            return delta

        def draw(self, past, rng, limit):
            return np.full((limit, 1), past.point(0)[0] if past.round else rng.random())

    small = {"steps": 500, "trials": 5, "draws": 16, "rounds": [1]}
    assert not any(audit(Stuck(), nn.Threshold(), seed=s, **small).refuted for s in range(10))


def test_slack_is_granted_on_time_average():
    class Early(IID):
        domination = Domination.ERGODIC

        def draw(self, past, rng, limit):
            return 0.25 if past.round <= 32 else rng.random()

        def slack(self, steps):
            return 0

    class Excused(Early):
        def slack(self, steps):
            return 32 / steps

    assert audit(Early(), nn.Threshold(), **QUICK).refuted
    assert not audit(Excused(), nn.Threshold(), **QUICK).refuted


def test_without_a_rate_there_are_still_estimates():
    found = audit(IID(atoms=0.5), nn.Rational(), steps=200, rounds=[3])
    assert found.result == "no rate to test"
    for sense in found.time_average, found.given_past:
        estimate = sense.curve.estimates[1e-12]
        assert 0.2 < estimate.at_least < 0.5 == pytest.approx(estimate.share, abs=0.06)


@pytest.mark.parametrize(
    ("target", "space"),
    [
        (nn.Ball(), nn.Cube(1)),
        (nn.Ball(), nn.Cube(2)),
        (nn.Ball(radius=0.45), nn.Cube(5)),
        (nn.Wave(), nn.Cube(2)),
        (nn.Halfspace(normal=(0.1, -0.02, 0.03)), nn.Cube(3)),
        (nn.Separated(gap=0.4), nn.Cube(2, gap=0.4)),
        (nn.Threshold(), nn.Sphere()),
    ],
)
def test_no_set_is_larger_than_its_stated_measure(target, space):
    rng = np.random.default_rng(0)
    seen, fresh = space.draw(rng, 40), space.draw(rng, 40_000)
    for family in families(space, target, seen, Reference(space.draw(rng, 2000), 1e-3)):
        scores = np.sort(family.score(fresh))
        ranks = np.array([400, 4000, 20_000, 39_000])
        assert (family.measure(scores[ranks]) > (ranks - 4 * ranks**0.5) / 40_000).all(), family


def test_a_round_can_be_audited_alone():
    together, alone = (
        audit("smoothed-ball", rounds=rounds, **QUICK).given_past.curve.suspects[-1]
        for rounds in ([3, 30], [30])
    )
    assert (alone.round, alone.set, alone.share) == (30, together.set, together.share)


def test_a_process_that_overruns_its_limit_is_told():
    with pytest.raises(nn.InputError, match="limit"):
        audit(lambda past, rng, limit: rng.random((7, 1)), nn.Threshold(), **QUICK)


# Recorded streams.


def test_sorted_rows_are_refuted():
    x = np.arange(200.0)[:, None]
    found = audit(x, x[:, 0] // 10 % 2)
    mistakes, distance, _ = found.tests
    assert (mistakes.recorded, distance.recorded) == pytest.approx((19 / 199, 1))
    assert [test.p_value for test in found.tests] == pytest.approx([6 / 200] * 3)
    assert found.concentration[0.1].recorded == 1
    assert found.concentration[0.1].usual[1] == pytest.approx(0.1, abs=0.015)


def test_rows_in_random_order_are_seldom_refuted():
    def refuted(seed):
        rng = np.random.default_rng([seed, 1])
        x = rng.integers(5, size=(40, 2))
        return audit(x, rng.random(40) < x[:, 0] / 4, level=0.3, trials=19, seed=seed).refuted

    assert stats.binomtest(sum(map(refuted, range(60))), 60, 0.3, "greater").pvalue > 0.01


def test_constant_rows_are_not_refuted():
    found = audit(np.zeros((20, 2)), ["a"] * 20, level=0.3, trials=19)
    assert [test.p_value for test in found.tests] == [1, 1, 1]


def test_the_recorded_order_is_the_scenario_s_run():
    scenario = nn.Scenario.open("weather", {"data.scale": "standard", "data.horizon": 3})
    found = audit(scenario, level=0.3, trials=19)
    assert found.tests[0].recorded == scenario.trace().mistake_rate and found.refuted


# The command.


def run(*arguments):
    return CliRunner().invoke(main, ["audit", *map(str, arguments)])


def test_the_command_tests_a_claim(tmp_path):
    lie = "smoothed-threshold --set process.sigma=0.001 --claim-sigma 0.1 --steps 100 --level 0.01"
    found = json.loads(run(*lie.split(), "--json", "--out", tmp_path / "a.svg").stdout)
    assert (found["result"], found["level"], found["steps"]) == ("refuted", 0.01, 100)
    witness = found["given_past"]["witness"]
    assert witness["at_least"] > witness["allowed"] == pytest.approx(witness["measure"] / 0.1)
    assert (tmp_path / "a.svg").stat().st_size
    text = run("iid-threshold", "--steps", 50, "--round", 7).stdout
    assert text.startswith("iid-threshold: not refuted") and "prove" not in text


def test_the_command_reads_a_file(tmp_path):
    (file := tmp_path / "rows.csv").write_text("x,y\n" + "".join(f"{i},a\n" for i in range(90)))
    text = run(file, "--label", "y", "--steps", 59, "--out", tmp_path / "a.pdf").stdout
    assert text.startswith("rows.csv: refuted") and "the first 60 of 90 rows" in text
    assert (tmp_path / "a.pdf").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("budgetd", 'Did you mean "budgeted"'),
        ("budgeted --level 5", "level must be"),
        ("budgeted --claim-sigma 0", "sigma must be"),
        ("budgeted --round 0", "rounds must be"),
        ("budgeted --out a.gif", ".png"),
        ("weather --claim-sigma 0.1", "cannot be redrawn"),
        ("weather --trials 20", "119 or more"),
    ],
)
def test_bad_input(arguments, message):
    result = run(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr


def declaring(**declared):
    def draw(self, past, rng, limit):
        return np.full((limit, 1), 0.3)

    return type("Stuck", (), {"draw": draw, **declared})()


def test_iid_from_nu_is_itself_a_rate():
    found = audit(declaring(domination="i.i.d."), nn.Threshold(), steps=20)
    assert found.result == "refuted"
    other = declaring(domination="i.i.d.", from_nu=False, rate=0.5)
    assert audit(other, nn.Threshold(), steps=20).result == "no rate to test"


@pytest.mark.parametrize(
    ("declared", "advice"),
    [({"domination": "smooth"}, '"smoothed"'), ({"rate": lambda self, delta: delta}, "delta, dim")],
)
def test_a_faulty_declaration_is_explained(declared, advice):
    with pytest.raises(nn.InputError, match=advice):
        audit(declaring(**declared), nn.Threshold(), steps=20)
