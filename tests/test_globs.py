import pytest

from elbowroom.system.globs import matches


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src", "src/a/b.py", True),
        ("src", "src2/b.py", False),
        ("", "anything", True),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("src/**/*.py", "src/deep/er/a.py", True),
        ("src/*", "src/deep/a.py", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/*.tsx", "app/i/page.tsx", False),
        ("*a" * 40 + "b", "a" * 200, False),
    ],
)
def test_what_a_claim_covers(pattern, path, expected):
    assert matches(pattern, path) is expected
