"""Branches that have landed, and what `tidy` says of them."""

import json


def tidy(repo, *arguments, status=0, **options):
    done = repo.run("tidy", "--json", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def going(repo, *arguments):
    return [each["branch"] for each in tidy(repo, *arguments)["remove"]]


def reasons(repo, *arguments, **options):
    return {each["branch"]: each["reason"] for each in tidy(repo, *arguments, **options)["keep"]}


def with_work(app, branch, start="HEAD"):
    worktree = app.worktree(branch, start)
    worktree.write(f"{branch}.txt", f"{branch}\n")
    worktree.commit(f"Add {branch}")
    return worktree


def landed(app, branch):
    worktree = with_work(app, branch)
    app.git("merge", "--no-edit", branch)
    return worktree


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
