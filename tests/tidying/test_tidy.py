"""`elbowroom tidy`: what goes, what stays, and how it comes back."""

import json


def tidy(repo, *arguments, status=0):
    done = repo.run("tidy", "--json", *arguments)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def test_a_merged_worktree_goes_and_comes_back(app, other):
    other.change("a.txt", 5)
    other.commit()
    app.git("merge", "fix-login")
    going = [{"branch": "fix-login", "worktree": str(other.root)}]
    assert tidy(app)["remove"] == going
    assert tidy(app, "--yes")["remove"] == going
    assert not other.root.exists()
    assert tidy(app, "--undo") == {"restored": going, "failed": []}
    assert tidy(app)["remove"] == going
