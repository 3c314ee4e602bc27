import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from online_nn.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture
def cli():
    """Runs the command in this process."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    """Summaries wrap to the terminal's width, which must not decide a test."""
    monkeypatch.setenv("COLUMNS", "100")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Play every combination, not a sample.")
