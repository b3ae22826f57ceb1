"""Which files each command line is refused for. These commands are never run."""

import re

import pytest

from elbowroom.guard.shell import parse, script
from elbowroom.repo.room import Room
from support.in_process import InProcess
from support.repos import Repo, numbered

A, NEW, DEEP = "src/a.py", "src/new.py", "fresh/b.py"
ALL, SRC = f"{A} {NEW} {DEEP}", f"{A} {NEW}"

DISCARDS = {
    "git checkout -f origin/main": A,
    "git checkout --force v1": A,
    "git checkout -f HEAD": A,
    "git reset --har": A,
    "git checkout --forc main": A,
    "git restore src/{a,b}.py": A,
    "git restore -- ':!doc'": A,
    "git restore -- ':!src'": "",
    "git restore ':(exclude)src/a.py' .": "",
    "git restore ':(icase)SRC/A.py'": A,
    "git restore ':(glob)*.py'": "",
    "git restore ':(glob)**/a.py'": A,
    "git restore ':(literal)*.py'": "",
    "cd doc && git restore :/": A,
    "cd doc && git restore .": "",
    "git restore -s HEAD~0 src": A,
    "git checkout -- $(git diff --name-only)": A,
    "git diff --name-only | xargs git checkout --": A,
    "git checkout-index -fa": A,
    "git read-tree -u --reset HEAD": A,
    "git rm -rf src": A,
    "git rm --cached src/a.py": "",
    "git clean -fd -e fresh -e new.py": "",
    "git clean -fd -e new.py": DEEP,
    "git pull --autostash": A,
    "git -c rebase.autoStash=true rebase main": A,
    "git rebase --abort": "",
    "git wipe": A,
    "git again": A,
    "git nuke": ALL,
    "git -c alias.x='reset --hard' x": A,
    "git st": "",
    "git loop": "",
    "git -C doc -C .. reset --hard": A,
    "git -C $SOMEWHERE reset --hard": A,
    "cd doc && ls && cd - && git restore .": A,
    'cd "$(git rev-parse --show-toplevel)" && git reset --hard': A,
    "cd $(mktemp -d) && git reset --hard; rm -rf src": "",
    "pushd doc; popd; rm -r src": SRC,
    "sudo -u root git reset --hard": A,
    "sudo --user root -E -- rm -r src": SRC,
    "env -C src rm a.py": A,
    "timeout -s KILL 5 nice -n 3 git stash": A,
    "\\rm 'src'/\"a\".py": A,
    "G=git; $G stash": A,
    "rm -rf {src,doc}": SRC,
    "rm src/[ab].py": A,
    "rm 'src/*.py'": "",
    "rm -rf ./*": ALL,
    "rm -r ../app/src/": SRC,
    'export D=src; rm -rf "${D}"/*': SRC,
    'rm -rf "${D:-src}"': "",
    'F="doc/x.md src/a.py"; rm $F': A,
    'F="doc/x.md src/a.py"; rm "$F"': "",
    'F=(doc/x.md src/a.py); rm "${F[@]}"': A,
    "D=doc; D=src ls; rm -r $D": "",
    "D=doc; (D=src); rm -r $D": "",
    "for f in src/*.py; do rm $f; done": SRC,
    "for d in doc src; do (cd $d; rm -f a.py); done": A,
    "for f in a new; do cp src/$f.py src/$f.bak; done": "",
    "for f in a new; do cp doc/x.md src/$f.py; done": SRC,
    "undo() { git stash; }; undo": A,
    'drop() { rm "$1"; }; drop src/a.py': A,
    "again() { again; }; again": "",
    "eval 'git stash'": A,
    "bash <<END\ngit stash\nEND": A,
    "cat <<END >notes.md && git stash\nx\nEND": A,
    "find src -name '*.py' -delete": SRC,
    "find . -type f -name new.py -exec rm {} +": NEW,
    "find . -maxdepth 1 -name '*.py' -delete": "",
    "find . -name '*.pyc' -delete": "",
    "unlink src/new.py": NEW,
    "function wipe { git stash; }\nwipe": A,
    "while true; do git stash; done": A,
    "case x in x) git stash;; esac": A,
    "! git stash || true &": A,
    "time git \\\n  stash": A,
    "x=$(git stash)": A,
    "echo `git stash`": A,
    "for f in $(ls); do git stash; done": A,
    "for ((i = 0; i < 2; i++)); do git stash; done": A,
    "cat <<END\n$(git stash)\nEND": A,
    "cat <<'END'\n$(git stash)\nEND": "",
    "{ D=src; rm -r $D; } 2>/dev/null": SRC,
    "bash -euo pipefail -c 'git stash'": A,
    "sh -c 'rm \"$1\"' _ src/a.py": A,
    "GIT_PAGER=cat git --git-dir=.git --work-tree=. checkout -q .": A,
    'rm -r "$(git rev-parse --show-toplevel)/src"': SRC,
    "rm -r $PWD/src/../fresh": DEEP,
    "git stash -- doc": "",
    "git checkout -- doc": "",
    "git clean -ffdx src": NEW,
}
REPLACEMENTS = {
    "cat > src/a.py <<END\nx\nEND": A,
    "cat <<'END' > src/a.py\nx\nEND": A,
    "cat >> src/a.py <<END\nx\nEND": "",
    "cat > src/new.py <<END\nnew\nmore\nEND": "",
    "cat <<END > src/new.py\nnew\nmore\nEND": "",
    "cat <<END | tee src/new.py\nnew\nmore\nEND": "",
    "cat > src/other.py <<END\nx\nEND": "",
    "cd src && echo x > a.py": A,
    "echo x >| src/a.py": A,
    "make &> src/a.py": A,
    ": > src/a.py": A,
    "> src/a.py": A,
    "make > /dev/null 2>&1": "",
    "git show HEAD:src/a.py > src/a.py": A,
    "echo x | sudo tee src/a.py": A,
    "echo x | tee -a src/a.py": "",
    "cp doc/x.md src/a.py": A,
    "cp -n doc/x.md src/a.py": "",
    "cp /somewhere/a.py src": A,
    "cp -t src /somewhere/a.py": A,
    "cp src/a.py{,.bak}": "",
    "mv doc/x.md src/new.py": NEW,
    "mv src/a.py src/renamed.py": "",
    "git mv -f doc/x.md src/a.py": A,
    "ln -sf ../doc/x.md src/a.py": A,
    "dd if=/dev/zero of=src/a.py count=1": A,
    "dd if=src/a.py of=copy": "",
    "truncate -s 0 src/a.py": A,
    "truncate -s +1 src/a.py": "",
    "sed -i s/a/b/ src/a.py": "",
    "{ echo x; echo y; } > src/a.py": A,
    "(cd doc; cat x.md) > src/a.py": A,
    "cat > src/new.py <<-END\n\tnew\n\tmore\n\tEND": "",
    "install -m 644 doc/x.md src/a.py": A,
    "rsync -a doc/ elsewhere/": "",
    "sort src/a.py > t && mv t src/a.py": "",
}
CASES = DISCARDS | REPLACEMENTS


@pytest.fixture
def project(app):
    app.write(A, numbered())
    app.write("doc/x.md", "x\n")
    app.commit()
    app.git("tag", "v1")
    app.git("update-ref", "refs/remotes/origin/main", "HEAD")
    aliases = {"wipe": "reset --hard", "again": "wipe", "st": "status", "loop": "loop"}
    for name, meaning in (aliases | {"nuke": "!git stash && git clean -fd"}).items():
        app.git("config", f"alias.{name}", meaning)
    return app


def work(agent):
    agent.edit(A, "line 3", "theirs")
    agent.write(NEW, "new\n")
    agent.write(DEEP, "deep\n")
    agent.send("stop")
    return agent


def files_refused(agent, command):
    return set(re.findall(r"(?m)^overwrite ([\w/.-]+)", agent.ask(command)))


def test_each_spelling_is_refused_for_the_files_that_it_would_harm(project):
    work(InProcess(project, "codex"))
    agent = InProcess(project)
    found = {command: files_refused(agent, command) for command in CASES}
    wrong = [f"{c}: {files}" for c, files in found.items() if files != set(CASES[c].split())]
    assert not wrong, "\n".join(wrong)


def test_none_is_refused_to_the_author(project):
    author = work(InProcess(project))
    harmful = [c for c in CASES if CASES[c] and "origin/main" not in c]
    assert [command for command in harmful if author.ask(command)] == []


def test_commands_reach_other_worktrees_and_nested_repositories(project, tmp_path):
    other, inner = project.worktree("other"), Repo.create(project / "lib", {A: numbered()})
    work(InProcess(other))
    work(InProcess(inner))
    agent = InProcess(project)
    harmful = [
        *("git -C ../app-other stash", "cd ../app-other; git clean -fd", "rm -rf ../app-other"),
        *("git worktree remove --force ../app-other", "git worktree remove -f app-other"),
        *("git -C lib reset --hard", "rm -rf lib", "rm lib/src/a.py", "echo > lib/src/new.py"),
    ]
    assert [command for command in harmful if not agent.ask(command)] == []
    harmless = [
        *("git reset --hard", "git clean -fd", "git worktree remove ../app-other", "rm -rf src"),
        *(f"rm -rf {tmp_path}/scratch", f"cd {tmp_path} && git reset --hard", "rm lib/none"),
    ]
    assert [command for command in harmless if agent.ask(command)] == []


def test_a_folder_outside_git_is_guarded_too(tmp_path):
    (tmp_path / "plain").mkdir()
    author, agent = (InProcess(Repo(tmp_path / "plain")) for _ in range(2))
    author.write("notes/a.md", "mine\n")
    for command in ("rm -r notes", "echo x > notes/a.md"):
        assert "claude-1" in agent.ask(command)
        assert not author.ask(command)
    assert not agent.ask("echo x > notes/b.md")


ODD = [
    *(
        "",
        " ",
        "git",
        "git -C",
        "git -c",
        "cd",
        "rm",
        "rm ''",
        "cp",
        "cp a",
        "mv -t",
        "tee",
        "dd of=",
    ),
    *("find", "find '' -delete", "find -exec", "sed -i", "sudo", "sudo -u", "env -C", "xargs"),
    *("git stash drop $x", "git stash branch", "git stash pop 99999999999", "git stash pop ''"),
    *("git reset $x", "git reset --hard $'\\0'", "git rebase $x", "git checkout -- ''", "git ''"),
    *("git restore ':('", "git restore '['", "git worktree remove -f", "git worktree remove -f $x"),
    *("rm a\0b", "rm \ud800", "git checkout \ud800", "cd \0; rm x", "rm ~nobody-at-all/x", "> $x"),
    *("rm " + "x" * 5000, "rm " + "x/" * 1500, "cat " + "x" * 300, "git checkout " + "é" * 3000),
    *("cp $x $y", "cp a.txt ''", "popd; popd", "cat <<", "'", "$(", "for", "for x; do rm $x; done"),
    *("git clean -f -e $x", "git $x", "git -c alias.x=! x", 'git -c alias.x="\'" x', "rm {1..0}"),
    *("git history", "git history drop $x", "git history reword none", "git update-ref HEAD"),
    *("git --config-env", "git reset --", "git reset --=x", "git stash -", "git worktree -x"),
    *("git rm --pathspec-from-file", "git rm --pathspec-from-file=src", "git | git apply -R"),
    *("echo '\"\\' | git rm --pathspec-from-file=-", "git add --pathspec-from-file=- <"),
    *("echo '\"\\777\"' | git rm -f --pathspec-from-file=-", "git diff $x | git apply -R"),
    *("git rm --pathspec-from-file=/dev/zero", "git rm -f --pathspec-from-file=.git/index"),
    *("cd a.txt && git stash", "git -C a.txt checkout x", "git -C none commit --amend"),
]


def test_odd_lines_never_fail_the_hook(project):
    work(InProcess(project, "codex"))
    project.git("stash", "store", project.git("stash", "create"))
    agent = InProcess(project)
    agent.problems = []
    failures = {}
    for command in ODD:
        agent.ask(command)
        failures |= {command[:50]: agent.problems.pop() for _ in list(agent.problems)}
    assert failures == {}


@pytest.mark.parametrize(
    "line",
    [
        "a=xx; " + "a=$a$a; " * 200,
        "rm " + "{1..9999}{1..9999} " * 5000 + ";",
        "for x in {1..999}; do " * 50 + "rm " + "$x" * 1000 + "; done" * 50 + ";",
        "f0() { rm x; }; " + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}; " for n in range(99)) + "f99;",
        "(" * 20_000 + "ls" + ")" * 20_000 + ";",
        "echo " + '"$(echo ' * 5000 + ')"' * 5000 + ";",
        "a=" + "x" * 4000 + "; rm " + ("$a" * 2000 + " ") * 40 + ";",
    ],
    ids=["doubling", "braces", "loops", "calls", "subshells", "substitutions", "long values"],
)
def test_expansion_is_bounded_and_hides_no_later_command(line, tmp_path):
    commands = list(parse.commands_in(f"{line} git reset --hard", str(tmp_path)))
    assert commands[-1].words == ["git", "reset", "--hard"]
    assert sum(len(word) + 1 for command in commands for word in command.words) < 2_000_000


def test_many_commands_are_judged_as_few(project):
    work(InProcess(project, "codex"))
    line = "".join(f"rm {n % 200}; ls; " for n in range(2000)) + f"rm {NEW}; git stash"
    assert len(script.read(Room(str(project.root)), line, str(project.root)).files) == 2
    assert files_refused(InProcess(project), line) == {A, NEW}
