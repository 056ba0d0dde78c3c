from pathlib import Path

import pytest


@pytest.fixture
def repo():
    return Path(__file__).parents[2]


@pytest.fixture
def reply(repo):
    return (repo / "examples/reply.md").read_text()


@pytest.fixture
def scripted():
    """Makes a model that gives these replies in turn, and keeps its prompts."""

    def make(*replies):
        def model(prompt):
            model.prompts.append(prompt)
            return replies[len(model.prompts) - 1]

        model.prompts = []
        return model

    return make
