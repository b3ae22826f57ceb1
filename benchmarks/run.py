"""Runs the benchmarks: all of them, or those that are named."""

import argparse
import subprocess
import sys
from pathlib import Path

import measure  # first: it puts the tests' helpers on the path

# isort: split
import breaks
import checking
import checkpoints
import editing
import hooks
import service
import world
from elbowroom.client import opt_in

HERE = Path(__file__).resolve().parent
AT_SCALE = ("editing", "hooks", "shell", "service", "checking", "breaks", "starts")
ON_THEIR_OWN = {
    "features": [str(HERE.parent)],
    "checkpoints": [],
    "record": [],
    "why_histories": [],
    "why_speed": [],
    "undo": [],
    "footprint": [],
    "no_service": [],
    "real_edit": [],
    "needs": [],
    "long_branch": [],
    "crowd": [],
    "plan": [],
    "land": [],
    "resolve": [],
    "day": [],
    "memory": [],
    "first_search": [],
    "recall": [],
    "dashboard": [],
    "sync": [],
    "staleness": [str(HERE.parent)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join([*AT_SCALE, *ON_THEIR_OWN]))
    parser.add_argument("--files", type=int, action="append", help="5000 by default")
    parser.add_argument("--keep", type=Path, help="build the repositories here, or reuse them")
    parser.add_argument("--short", action="store_true", help="leave out floods and endurance")
    arguments = parser.parse_args()
    names, sizes = arguments.names or [*AT_SCALE, *ON_THEIR_OWN], arguments.files or [5000]
    if unknown := set(names) - {*AT_SCALE, *ON_THEIR_OWN}:
        parser.error(f"no benchmark is named {unknown.pop()}")
    with measure.scratch() as folder:
        for files in sizes if set(names) & set(AT_SCALE) else ():
            print(
                f"\n{files:,} files, {world.WORKTREES} worktrees, {2 * files:,} events", flush=True
            )
            built = world.build((arguments.keep or folder).resolve() / str(files), files)
            built.app.write(f".git/{opt_in.FILE}", "claude\n")
            if "checking" in names:
                checking.measure(built)
            if "starts" in names and files == sizes[-1]:
                checking.starts(built)
            if "hooks" in names:
                hooks.measure(built)
            if "breaks" in names:
                breaks.measure(built)
            if "shell" in names:
                checkpoints.measure(built)
            if "service" in names:
                service.measure(built)
            if "editing" in names:
                editing.measure(built, endurance=files == sizes[-1] and not arguments.short)
            service.stop(built.app)
    for name in (name for name in names if name in ON_THEIR_OWN):
        print(f"\n{name}", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py", *ON_THEIR_OWN[name]], check=True)


if __name__ == "__main__":
    main()
