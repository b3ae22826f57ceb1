"""Whatever a turn does, its diff applies, its undo takes it out, and its redo puts it back."""

import pytest

from support import undoing
from support.in_process import InProcess, lost, script_for
from support.repos import Repo, numbered
from support.undoing import files, run

COMMIT = "git add -A && git commit -qm Work"
DEEDS = {
    "an edit": "sed -i 's/^line 7$/seven/' a.txt",
    "a new file": "mkdir -p new/deep && echo hello > new/deep/c.txt",
    "an empty file": "touch empty",
    "a deletion": "rm b.txt",
    "a rename": "git mv b.txt moved.txt",
    "a rename with an edit": "mv b.txt moved.txt && echo more >> moved.txt",
    "a binary file": "printf 'a\\0b' > new.bin && printf 'c\\0' >> old.bin",
    "links": "ln -s a.txt new.link && ln -sf b.txt old.link",
    "a link for a file": "rm b.txt && ln -s a.txt b.txt",
    "a folder for a file": "rm b.txt && mkdir b.txt && echo x > b.txt/c",
    "a mode": "chmod +x a.txt",
    "a mode with an edit": "echo more >> a.txt && chmod +x a.txt",
    "a deleted program": "rm run.sh",
    "no last line end": "printf last >> a.txt",
    "CRLF and a BOM": "printf 'three\\r\\n' >> dos.txt",
    "other line ends": "sed -i 's/$/\\r/' b.txt",
    "escapes": "printf '\\033]0;title\\007\\n\\x9b2J\\n' >> a.txt",
    "another encoding": "printf 'caf\\xe9\\n' >> a.txt",
    "odd names": "echo 1 > 'a b'; echo 2 > 'é\"q'; echo 3 > $'x\\ny\\033'; echo 4 > $'\\xff'",
}


@pytest.fixture
def shop(tmp_path):
    texts = {"a.txt": numbered(20), "b.txt": numbered(20, _1="b"), "run.sh": "true\n"}
    repo = Repo.create(tmp_path / "shop", texts)
    (repo / "old.bin").write_bytes(b"\0\1")
    (repo / "dos.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    (repo / "old.link").symlink_to("a.txt")
    (repo / "run.sh").chmod(0o755)
    repo.commit()
    return repo


@pytest.mark.parametrize("way", ["named", "in a script", "committed at once"])
@pytest.mark.parametrize("command", DEEDS.values(), ids=DEEDS)
def test_each_kind_of_change(shop, command, way):
    copy, before = shop.worktree("copy"), files(shop)
    ann = InProcess(shop).at_work()
    line = script_for(shop, command) if way == "in a script" else command
    assert not ann.run(f"{line} && {COMMIT}" if way == "committed at once" else line).refusal
    ann.send("stop")
    after, git_state = files(shop), [shop.git("rev-parse", "HEAD"), shop.git("ls-files", "-s")]
    assert after != before

    diff = run(shop, "diff", "claude-1")
    assert diff.status == 0
    assert not {0x1B, 0x9B} & set(diff.data)
    undoing.apply(copy, diff.data)
    assert files(copy) == after

    undone = run(shop, "undo", "claude-1")
    assert undone.status == 0, undone
    assert files(shop) == before
    assert not (shop / "new").exists()
    assert [shop.git("rev-parse", "HEAD"), shop.git("ls-files", "-s")] == git_state
    assert not lost(shop)

    redone = run(shop, *undone.said.rpartition("To redo it: elbowroom ")[2].split())
    assert redone.status == 0, redone
    assert files(shop) == after
