"""The resolver on a file of 2,000 lines, and `elbowroom resolve` on 1 and on 500 files."""

import statistics

from measure import report, scratch, spread, timed

# isort: split
from elbowroom.resolving import regions, resolver
from support.stopped import diverged, unmerged


def _sides(functions: int, number: int = 0) -> list[str]:
    """Each side adds an import and a function, at the same places."""
    body = "".join(
        f"\n\ndef step{number}_{n}(value):\n    more = value + {n}\n    return more\n"
        for n in range(functions)
    )
    added = (
        f"import abc\nimport {n}\n{body}\n\ndef {n}_name():\n    return {n}\n"
        for n in ("os", "sys")
    )
    return [f"import abc\n{body}", *added]


def _function() -> None:
    base, ours, theirs = (each.encode() for each in _sides(400))

    def run() -> None:
        assert resolver.resolve("a.py", base, ours, theirs).outcome == resolver.RESOLVED

    run()
    report("A 2,000-line file, warm", spread([timed(run) for _ in range(50)]))
    diffs = [timed(lambda: regions.of((base, ours, theirs), "histogram")) for _ in range(50)]
    report("Of that, git's diff", spread(diffs))


def _command(count: int) -> None:
    with scratch() as folder:
        repo = diverged(folder / "app", {f"shop/part{n}.py": _sides(40, n) for n in range(count)})
        samples = []
        for _ in range(3):
            repo.git("merge", "theirs", check=False)
            assert len(unmerged(repo)) == count
            samples.append(timed(lambda: repo.run("resolve")))
            assert not unmerged(repo)
            repo.git("merge", "--abort")
        report(
            f"The command, on {count} of 200 lines", f"{statistics.median(samples) / 1000:.2f} s"
        )


def main() -> None:
    _function()
    _command(1)
    _command(500)


if __name__ == "__main__":
    main()
