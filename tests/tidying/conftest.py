import pytest

from support.tidying import landed


@pytest.fixture
def done(app):
    """A worktree whose one commit is in main."""
    app.write(".git/info/exclude", "ignored*\n/out/\nnode_modules/\n.env\n")
    return landed(app, "done")
