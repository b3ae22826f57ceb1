"""Lists the run-time libraries that have no wheel for a platform, and would need a compiler.

It asks the package index about the locked versions, or with --newest about those that
pyproject.toml allows today. It exits with 1 if the gaps are not exactly those in KNOWN_GAPS.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dev.commands import ROOT, VENV_BIN
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

PYTHONS = (11, 12, 13, 14)


def _glibc(machine: str) -> list[str]:
    versions = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, 29))]
    return [f"manylinux{version}_{machine}" for version in versions]


def _musl(machine: str) -> list[str]:
    return [f"musllinux_1_{minor}_{machine}" for minor in (1, 2)]


# Each has its `sys_platform`, its `platform_machine`, and the wheel tags that it accepts.
PLATFORMS = {
    "Linux x86-64": ("linux", "x86_64", _glibc("x86_64")),
    "Linux arm64": ("linux", "aarch64", _glibc("aarch64")),
    "macOS Intel": ("darwin", "x86_64", list(tags.mac_platforms((14, 0), "x86_64"))),
    "macOS arm64": ("darwin", "arm64", list(tags.mac_platforms((14, 0), "arm64"))),
    "Windows x86-64": ("win32", "AMD64", ["win_amd64"]),
    "Windows arm64": ("win32", "ARM64", ["win_arm64"]),
    "musl x86-64": ("linux", "x86_64", _musl("x86_64")),
    "musl arm64": ("linux", "aarch64", _musl("aarch64")),
}
SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}

# The Pythons for which a platform has no wheel of a library.
KNOWN_GAPS: dict[tuple[str, str], tuple[int, ...]] = {
    ("musl arm64", "tree-sitter"): PYTHONS,
    ("musl arm64", "tree-sitter-java"): PYTHONS,
    ("musl arm64", "tree-sitter-json"): PYTHONS,
    ("musl arm64", "tree-sitter-toml"): PYTHONS,
    ("musl arm64", "tree-sitter-typescript"): PYTHONS,
    # Only the `semantic` extra needs these.
    ("macOS Intel", "onnxruntime"): (14,),
    ("musl arm64", "onnxruntime"): PYTHONS,
    ("musl x86-64", "onnxruntime"): PYTHONS,
    ("Windows arm64", "pyyaml"): (11,),
}


def resolve(newest: bool) -> list[dict[str, Any]]:
    """One resolution for all platforms, which names every wheel of each library."""
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "pins.txt")
        if not newest:
            # uv keeps the versions that its output already names.
            shutil.copy(ROOT / "requirements.lock", pins)
        _compile("pyproject.toml", "--all-extras", "-o", pins)
        return tomllib.loads(_compile(pins, "--no-deps", "--format", "pylock.toml"))["packages"]


def _compile(*arguments: str | Path) -> str:
    command = [VENV_BIN / "uv", "pip", "compile", "-q", "--universal", "--python-version", "3.11"]
    return subprocess.check_output([*command, *arguments], cwd=ROOT, text=True)


def without_wheel(libraries: list[dict[str, Any]], platform: str, minor: int) -> Iterator[str]:
    system, machine, accepted = PLATFORMS[platform]
    variables = {
        "sys_platform": system,
        "platform_system": SYSTEMS[system],
        "os_name": "nt" if system == "win32" else "posix",
        "platform_machine": machine,
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.0",
    }
    usable = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], accepted),
        *tags.compatible_tags((3, minor), f"cp3{minor}", accepted),
    }
    for library in libraries:
        if "marker" in library and not Marker(library["marker"]).evaluate(variables):
            continue
        files = [wheel.get("name") or wheel["url"] for wheel in library.get("wheels", [])]
        if not any(usable & parse_wheel_filename(file.rpartition("/")[2])[3] for file in files):
            yield library["name"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--newest", action="store_true", help="ignore the lock")
    libraries = resolve(parser.parse_args().newest)
    gaps: dict[tuple[str, str], tuple[int, ...]] = {}
    for platform in PLATFORMS:
        for minor in PYTHONS:
            for name in without_wheel(libraries, platform, minor):
                gaps[platform, name] = (*gaps.get((platform, name), ()), minor)
    for platform, name in sorted({*gaps, *KNOWN_GAPS}):
        pythons = gaps.get((platform, name), ())
        news = "" if pythons == KNOWN_GAPS.get((platform, name)) else " (not as in KNOWN_GAPS)"
        versions = ", ".join(f"3.{minor}" for minor in pythons) or "no Python"
        print(f"{platform}: {name} lacks a wheel for {versions}{news}")
    return 0 if gaps == KNOWN_GAPS else 1


if __name__ == "__main__":
    sys.exit(main())
