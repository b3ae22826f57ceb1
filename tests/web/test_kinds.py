"""Editors and the dashboard are sent how each kind of collision looks."""

from elbowroom.collisions import kinds
from support.in_process import InProcess


def looks(collisions):
    return {each["path"]: (each["severity"], each["label"]) for each in collisions}


def test_an_editor_and_the_dashboard_get_the_same_severities_and_labels(app, editor, serve):
    lines = "".join(f"line {number}\n" for number in range(1, 700_001))
    app.write("big.txt", lines)
    app.write("b.txt", app.read("a.txt"))
    app.commit()
    other = app.worktree("other")
    for repo, word, line in ((app, "mine", 2), (other, "theirs", 40)):
        repo.change("a.txt", 5, to=word)
        repo.change("b.txt", line, to=word)
        repo.change("big.txt", line, to=word)
    expected = {
        "a.txt": ("warning", "conflict"),
        "b.txt": ("info", "merges cleanly"),
        "big.txt": ("notice", "not checked"),
    }

    window = editor(app)
    window.wait(lambda: looks(window.state["collisions"]) == expected)
    matrix = serve(app).data("matrix")
    cell = matrix["rows"][0][1]
    assert (looks(cell["collisions"]), cell["words"]) == (expected, "1 conflict")
    states = [each["name"] for each in matrix["states"]]
    assert set(kinds.APPEARANCES) < set(states)
    assert states.index("overwrite") < states.index("unchecked") < states.index("shared-file")


def test_a_file_with_two_authors_is_one_shared_file(app, other, serve):
    app.change("a.txt", 5, to="mine")
    for line in (40, 80):
        InProcess(other).at_work().edit("a.txt", f"line {line}", f"their {line}")
    cell = serve(app).data("matrix")["rows"][0][1]
    assert (len(cell["collisions"]), cell["words"]) == (2, "1 shared file")
