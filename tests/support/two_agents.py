"""Fixtures for tests whose agents run their hooks in this process."""

import pytest

from support.in_process import InProcess


@pytest.fixture(autouse=True)
def no_service(isolated_user, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_SERVICE", "off")


@pytest.fixture
def logged(monkeypatch):
    """For tests that expect the hooks to report a problem."""
    problems = []
    monkeypatch.setattr(InProcess, "problems", problems)
    return lambda: "\n".join(map(str, problems))


@pytest.fixture
def ann(app):
    """claude-1, in a turn."""
    return InProcess(app).at_work()


@pytest.fixture
def bob(app, ann):
    """claude-2, in a turn in the same checkout."""
    return InProcess(app).at_work()
