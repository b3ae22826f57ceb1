"""Lock files, with the real uv and npm, offline."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest

from elbowroom.resolving import pins
from support.repos import Repo
from support.stopped import CLASHING, merging, outcomes, resolve, state, unmerged

UV, NPM = "uv lock", "npm install --package-lock-only --ignore-scripts"


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))


def sh(repo, command):
    subprocess.run(command, shell=True, cwd=repo / "sub", check=True, capture_output=True)


def wheel(repo, name, version):
    (repo / "sub/wheels").mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(repo / f"sub/wheels/{name}-{version}-py3-none-any.whl", "w") as file:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        file.writestr(f"{name}-{version}.dist-info/METADATA", about)


def pyproject(*names):
    listed = "".join(f'    "{name}",\n' for name in names)
    return (
        f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f'dependencies = [\n{listed}]\n\n[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n'
    )


def merge_sides(repo, manifest, ours, theirs):
    """Each side is a manifest's text and a command."""
    repo.commit()
    for name, (text, command) in (("theirs", theirs), ("ours", ours)):
        repo.git("checkout", "-qb", name, "main")
        repo.write(f"sub/{manifest}", text)
        sh(repo, command)
        repo.commit()
    repo.git("merge", "theirs", check=False)


@pytest.fixture
def python(tmp_path):
    """It has locked version 1 of `a` and `b`, and there are newer ones."""
    repo = Repo.create(tmp_path / "app")
    repo.write("sub/pyproject.toml", pyproject("a", "b"))
    for version in "123":
        for name in "abcd":
            wheel(repo, name, version)
        if version == "1":
            sh(repo, UV)
    return repo


def locked(repo):
    found = pins.read(pins.TOML, (repo / "sub/uv.lock").read_bytes())
    return {name: min(versions) for name, versions in found.items() if name != "app"}


def test_uv_keeps_what_each_side_added_and_bumped(python):
    ours = pyproject(*"abc"), f"{UV} -P a==2 -P c==1"
    merge_sides(python, "pyproject.toml", ours, (pyproject(*"abd"), f"{UV} -P b==2 -P d==2"))
    before, expected = state(python), {"sub/pyproject.toml": "resolved", "sub/uv.lock": "resolved"}
    assert (outcomes(python, "--dry-run"), state(python)) == (expected, before)
    assert "waits for sub/pyproject.toml" in resolve(python, "sub/uv.lock")["sub/uv.lock"][1]
    assert (outcomes(python), unmerged(python)) == (expected, [])
    assert locked(python) == {"a": "2", "b": "2", "c": "1", "d": "2"}
    sh(python, f"{UV} --check")
    assert not (python / "sub/.venv").exists()


def test_two_bumps_of_one_package_are_only_proposed(python):
    manifest = pyproject(*"ab")
    merge_sides(python, "pyproject.toml", *((manifest, f"{UV} -P a=={n}") for n in (3, 2)))
    found = resolve(python)
    assert found["sub/uv.lock"][0] == "proposed"
    assert "a at 3" in found["sub/uv.lock"][1]
    assert (resolve(python), locked(python)) == (found, {"a": "3", "b": "1"})


def test_a_lock_waits_for_its_manifest_and_outlasts_a_failing_tool(python):
    merge_sides(python, "pyproject.toml", *((pyproject(f"a=={n}", "b"), UV) for n in (2, 3)))
    marked = python.read("sub/uv.lock")
    assert "`git add sub/pyproject.toml` and `elbowroom resolve`" in python.run("resolve").stdout
    python.write("sub/pyproject.toml", pyproject("a==9", "b"))
    python.git("add", "sub/pyproject.toml")
    outcome, reason = resolve(python)["sub/uv.lock"]
    assert (outcome, python.read("sub/uv.lock")) == ("left", marked)
    assert "failed" in reason
    assert "a==9" in reason
    python.write("sub/pyproject.toml", pyproject("a==3", "b"))
    python.git("add", "sub/pyproject.toml")
    assert outcomes(python)["sub/uv.lock"] != "left"
    assert locked(python) == {"a": "3", "b": "1"}


def test_npm_installs_nothing_and_runs_no_script(tmp_path):
    def package(names):
        needs = {name: f"file:../{name}" for name in names}
        scripts = dict.fromkeys(("preinstall", "prepare"), "touch ran")
        return json.dumps({"name": "app", "scripts": scripts, "dependencies": needs}, indent=2)

    files = {f"{n}/package.json": json.dumps({"name": n, "version": "1.0.0"}) for n in "abc"}
    repo = Repo.create(tmp_path / "app", files | {"sub/package.json": package("a")})
    sh(repo, NPM)
    merge_sides(repo, "package.json", (package("ab"), NPM), (package("ac"), NPM))
    assert outcomes(repo) == {"sub/package.json": "resolved", "sub/package-lock.json": "resolved"}
    packages = json.loads(repo.read("sub/package-lock.json"))["packages"]
    assert {f"node_modules/{name}" for name in "abc"} <= packages.keys()
    assert sorted(os.listdir(repo / "sub")) == ["package-lock.json", "package.json"]
    assert not repo.git("diff")


def test_an_update_that_the_tool_cannot_repeat_is_not_dropped(tmp_path):
    def lock(*versions):
        packages = {"": {"dependencies": needs}} | {
            f"node_modules/{name}": {"version": f"1.{version}.0"}
            for name, version in zip("abc", versions, strict=True)
        }
        return json.dumps({"lockfileVersion": 3, "packages": packages}, indent=2)

    needs = dict.fromkeys("abc", "^1")
    manifest = json.dumps({"dependencies": needs})
    files = {
        "package.json": manifest,
        "package-lock.json": (lock(*"000"), lock(*"101"), lock(*"012")),
    }
    repo = merging(tmp_path / "app", files)
    before, (outcome, reason) = state(repo), resolve(repo)["package-lock.json"]
    assert (outcome, state(repo)) == ("left", before)
    assert "would undo an update, with b at 1.0.0 instead of 1.1.0" in reason


def test_a_missing_or_unknown_tool_leaves_the_conflict(tmp_path, monkeypatch):
    repo = merging(tmp_path / "app", {"go.mod": "", "go.sum": CLASHING, "flake.lock": CLASHING})
    folders = [each for each in os.get_exec_path() if not os.path.exists(f"{each}/go")]
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), *folders]))
    before, found = state(repo), resolve(repo)
    assert found["go.sum"] == ("left", "it is a lock file, and go was not found on PATH")
    assert (found["flake.lock"][0], state(repo)) == ("left", before)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (pins.PNPM, "packages:\n\n  '@s/a@1.2.3':\n    resolution: {}\n  '@s/a@1.2.3(b@2)': {}\n"),
        (pins.YARN, '"@s/a@npm:^1, @s/a@npm:^1.2":\n  version: 1.2.3\n'),
        (pins.BUN, '  "packages": {\n    "@s/a": ["@s/a@1.2.3", "", {}, "sha512-x"],\n'),
        (pins.NPM, '    "node_modules/x/node_modules/@s/a": {\r\n      "version": "1.2.3",\r\n'),
        (pins.COMPOSER, '    {\n      "name": "@s/a",\n      "version": "1.2.3",\n'),
        (pins.BUNDLER, "  specs:\n    @s/a (1.2.3)\n      b (>= 1)\n"),
    ],
)
def test_versions_are_read(pattern, text):
    assert pins.read(pattern, text.encode()) == {"@s/a": {"1.2.3"}}
