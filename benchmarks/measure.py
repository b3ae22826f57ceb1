"""What every benchmark shares: a scratch folder, a clean git, and one way to report."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="elbowroom-benchmark-") as name:
        folder = Path(name).resolve()
        (folder / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        os.environ["XDG_CONFIG_HOME"] = str(folder / "config")
        os.environ.pop("ELBOWROOM_DIR", None)
        yield folder


def timed(action: Callable[[], object]) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def spread(samples: Sequence[float]) -> str:
    p95 = statistics.quantiles(samples, n=20, method="inclusive")[-1]
    return f"{statistics.median(samples):.1f} ms (p95 {p95:.1f}, n={len(samples)})"


def report(what: str, figure: str) -> None:
    print(f"{what:<62} {figure}", flush=True)
