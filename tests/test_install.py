"""The package as users get it: installed into a new environment, far from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.repos import Repo

ROOT = Path(__file__).resolve().parents[1]

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]


def run(*command, cwd, status=0):
    result = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of what a commit would hold now, so that uncommitted work is tested too."""
    repository = Repo.create(folder / "source")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            repository.write(name, (ROOT / name).read_bytes())
    repository.commit()
    return f"git+{repository.root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_demo_and_check(source, tmp_path):
    programs = tmp_path / "environment" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent, cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    run(*pip, "install", "--no-compile", source(tmp_path), cwd=tmp_path)
    elbowroom = programs / "elbowroom"

    assert "conflict" in run(elbowroom, "demo", "--dir", "demo", cwd=tmp_path)
    report = run(elbowroom, "check", "--json", cwd=tmp_path / "demo" / "app", status=1)
    assert "conflict" in [collision["kind"] for collision in json.loads(report)["collisions"]]


# In the group of the other tests that build the extension, so that no two builds overlap.
@pytest.mark.xdist_group("vscode")
def test_the_run_script_prints_collisions_when_there_is_no_terminal(tmp_path):
    script = [sys.executable, ROOT / "scripts" / "run"]
    assert "conflict" in run(*script, cwd=tmp_path)
    run(sys.executable, "-m", "elbowroom", "demo", "--dir", "demo", cwd=tmp_path)
    assert "conflict" in run(*script, "demo/app", cwd=tmp_path)
