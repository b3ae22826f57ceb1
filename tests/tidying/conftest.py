import pytest

from support.tidying import landed


@pytest.fixture
def done(app):
    """A worktree whose one commit main has, and which git ignores `ignored*` and `out` in."""
    app.write(".git/info/exclude", "ignored*\n/out/\nnode_modules/\n.env\n")
    return landed(app, "done")
