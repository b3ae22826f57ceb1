"""The benchmark that replays a clone's merges."""

import subprocess
import sys
from pathlib import Path

from support.repos import Repo, numbered

SCRIPT = Path(__file__).resolve().parent.parent / "benchmarks" / "real_merges.py"


def replayed(*arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def figures(*arguments):
    done = replayed(*arguments)
    assert done.returncode == 0, done.stderr
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def merge(repo, ours, theirs, settled):
    start = repo.git("rev-parse", "HEAD")
    tips = []
    for files in (theirs, ours):
        repo.git("reset", "--hard", start)
        for path, text in files.items():
            repo.write(path, text)
        tips.append(repo.commit())
    repo.git("merge", "--no-commit", tips[0], check=False)
    for path, text in settled.items():
        repo.write(path, text)
    repo.commit("Merge")


def test_it_scores_each_merge_and_leaves_the_clone_alone(tmp_path):
    start = {"a.txt": numbered(), "a.py": "import os\n", "b.py": "import os\n"}
    repo = Repo.create(tmp_path / "app", start | {"lib.py": "def tax():\n    pass\n"})
    merge(
        repo,
        {"a.txt": numbered(_5="ours")} | dict.fromkeys(("a.py", "b.py"), "import os\nimport re\n"),
        {"a.txt": numbered(_5="their")}
        | dict.fromkeys(("a.py", "b.py"), "import os\nimport sys\n"),
        {"a.txt": numbered(), "a.py": "import os\nimport re\nimport sys\n", "b.py": "import os\n"},
    )
    renamed, call = "def vat():\n    pass\n", "from lib import tax\n\ntax()\n"
    merge(repo, {"lib.py": renamed}, {"use.py": call}, {})

    def stamps():
        return {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")}

    before = stamps()
    lines = figures(repo.root)
    assert stamps() == before
    assert {
        "Merges at which git stops 1 of 2 (50.0%)",
        "check, committed: precision by file 3 of 3 (100.0%)",
        "check, uncommitted: recall by file 3 of 3 (100.0%)",
        "Merges with an alarm of a break 1 of 2 (50.0%)",
        "resolve: files resolved 2 of 3 (66.7%)",
        "with the authors' words, where they changed only conflicts 1 of 2 (50.0%)",
    } <= set(lines)
    assert any(line.endswith("resolved 'b.py' unlike its authors") for line in lines)
    assert "Merges at which git stops 0 of 1 (0.0%)" in figures(repo.root, "--most", "1")


def test_it_refuses_what_it_cannot_replay(tmp_path):
    repo = Repo.create(tmp_path / "app", {"a.txt": "a\n"})
    repo.commit()
    repo.git("clone", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    for name, why in (
        ("none", "not a git repository"),
        ("shallow", "--unshallow"),
        ("app", "no merge"),
    ):
        done = replayed(tmp_path / name)
        assert done.returncode == 2 and why in done.stderr
