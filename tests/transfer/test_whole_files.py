"""A file that we write is whole or untouched."""

import os
import resource
import subprocess
import sys

import pytest

from elbowroom.system import whole_files


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "all.json").write_text("earlier")
    return folder


def texts(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_a_full_disk_costs_no_earlier_export(app, folder):
    for _ in range(8):
        app.run("note", "word " * 3000)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = app.run("export", folder / "all.json", preexec_fn=fill)
    assert done.returncode == 2
    assert f"cannot write {folder / 'all.json'}" in done.stderr
    assert texts(folder) == {"all.json": "earlier"}


def test_a_kill_leaves_the_old_file_and_no_other(folder):
    program = """if True:
        import os, sys
        from elbowroom.system import whole_files
        def pieces():
            yield b"x" * 100_000
            os.kill(os.getpid(), 9)
        whole_files.write(sys.argv[1], pieces())
    """
    assert subprocess.run([sys.executable, "-c", program, folder / "all.json"]).returncode == -9
    assert texts(folder) == {"all.json": "earlier"}


def test_an_export_follows_a_link_and_leaves_other_files_alone(app, folder):
    (folder / "link").symlink_to("all.json")
    (folder / "link.part").write_text("mine")
    app.run("export", folder / "link")
    assert (folder / "link").is_symlink()
    assert '"tables"' in texts(folder)["all.json"]
    assert texts(folder)["link.part"] == "mine"
    assert '"tables"' in app.run("export", "/dev/stdout", env=os.environ).stdout


def test_it_works_without_nameless_files(folder, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    (folder / "all.json").chmod(0o640)
    whole_files.write(str(folder / "all.json"), [b"new"])
    assert texts(folder) == {"all.json": "new"}
    assert (folder / "all.json").stat().st_mode & 0o777 == 0o640
