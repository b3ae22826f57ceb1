"""`plan --test` tests the merged code, though the project is installed from a worktree."""

import json
import os
import venv

import pytest

from support.branches import blocked, branch, plan
from support.repos import Repo

CHECK = "-Bc 'import pkg.value; assert pkg.value.X == 1'"
# As setuptools installs a flat layout.
FINDER = """\
import sys
from importlib.util import spec_from_file_location

MAPPING = {{"pkg": {source!r}}}


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + "/__init__.py")


sys.meta_path.append(Finder)
"""


def by_path(site, source):
    (site / "editable.pth").write_text(f"{source.parent}\n")


def by_finder(site, source):
    (site / "__editable___pkg_finder.py").write_text(FINDER.format(source=str(source)))
    (site / "editable.pth").write_text("import __editable___pkg_finder\n")


def by_links(site, source):
    (links := source.parents[1] / "build/links/pkg").mkdir(parents=True)
    for file in source.iterdir():
        (links / file.name).symlink_to(file)
    by_path(site, links)


def by_copy(site, source):
    (site / "pkg").mkdir()
    for file in source.iterdir():
        (site / "pkg" / file.name).write_text(file.read_text())
    (info := site / "pkg-1.dist-info").mkdir()
    (info / "RECORD").write_text("pkg/__init__.py,,\n")
    url = source.parents[1].as_uri()
    (info / "direct_url.json").write_text(json.dumps({"dir_info": {}, "url": url}))


@pytest.fixture
def project(tmp_path):
    files = {"src/pkg/__init__.py": "", "src/pkg/value.py": "X = 1\n", ".gitignore": "env\nbuild\n"}
    repo = Repo.create(tmp_path / "app", files)
    branch(repo, "good", {"src/pkg/value.py": "from .new import X\n", "src/pkg/new.py": "X = 1\n"})
    branch(repo, "bad", {"src/pkg/value.py": "X = 2\n"})
    branch(repo, "gone", {"src/pkg/value.py": None})
    venv.create(repo / "env", symlinks=True)
    return repo


def install(project, how):
    how(next(project.root.glob("env/lib/*/site-packages")), project / "src/pkg")
    return project / "env/bin/python"


@pytest.mark.parametrize("how", [by_path, by_finder, by_links, by_copy])
def test_the_merged_code_wins_over_an_installed_package(project, how):
    test = f"{install(project, how)} {CHECK}"
    assert plan(project, "good", test=test).order == ["good"]
    for name in ("bad", "gone"):
        assert blocked(plan(project, name, test=test)) == {name: ("tests", ["main"])}


@pytest.mark.parametrize("how", [by_path, by_finder])
@pytest.mark.parametrize("form", ["python -I {}", "PYTHONPATH=tests python {}", "env -i {1} {0}"])
def test_a_python_that_cannot_be_led_there_passes_nothing(project, monkeypatch, how, form):
    python = install(project, how)
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.environ['PATH']}")
    command = form.format(CHECK, python)
    branch(project, "script", {"test.sh": command}, start="bad")
    for name, test in (("bad", command), ("script", "sh test.sh")):
        made = plan(project, name, test=test)
        assert made.order == []
        assert "the test may have run other code" in made.unchecked[name].details[0]


@pytest.mark.parametrize("test", ["true", f"PYTHONPATH=src python {CHECK}"])
def test_a_command_that_needs_no_leading_passes(project, monkeypatch, test):
    python = install(project, by_path)
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.environ['PATH']}")
    assert plan(project, "good", test=test).order == ["good"]


def test_the_users_own_sitecustomize_still_runs(project, monkeypatch, tmp_path):
    python = install(project, lambda site, _: None)
    (tmp_path / "sitecustomize.py").write_text("MINE = True\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    test = f"{python} -Bc 'from sitecustomize import MINE'"
    assert plan(project, "good", test=test).order == ["good"]


def test_a_search_path_into_a_worktree_leads_to_the_checkout(project, monkeypatch):
    monkeypatch.setenv("TOOL_PATH", str(project / "src/pkg"))
    assert "bad" in blocked(plan(project, "bad", test='grep 1 "$TOOL_PATH/value.py"'))
    assert "bad" in plan(project, "bad", test=f"grep 1 {project / 'src/pkg/value.py'}").unchecked


def test_a_linked_node_package_is_the_merged_one_or_passes_nothing(tmp_path):
    files = {"packages/lib/index.js": "exports.x = 1;\n", ".gitignore": "node_modules\n"}
    repo = Repo.create(tmp_path / "app", files)
    branch(repo, "bad", {"packages/lib/index.js": "exports.x = 2;\n"})
    branch(repo, "good", {"README.md": "Words\n"})
    (repo / "node_modules/@ws").mkdir(parents=True)
    (repo / "node_modules/@ws/lib").symlink_to("../../packages/lib")
    borrow = f"ln -s {repo / 'node_modules'} . && node -e "

    made = plan(repo, "bad", "good", test=borrow + "'assert(require(\"@ws/lib\").x == 1)'")
    assert (made.order, list(made.blocked)) == (["good"], ["bad"])

    own_resolver = "'assert(/1/.test(fs.readFileSync(\"node_modules/@ws/lib/index.js\")))'"
    assert list(plan(repo, "bad", test=borrow + own_resolver).unchecked) == ["bad"]
    assert plan(repo, "good", test=borrow + own_resolver).order == ["good"]  # the same code
