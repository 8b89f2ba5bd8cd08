"""Checks that every pin in requirements.txt has a wheel for Windows and macOS, on each Python that we support.

`pip download --platform` judges markers by the Python that runs it. So this script picks each target's pins itself,
and then reads the wheels to see that they need nothing that is not pinned. Run it after changing
a pin; it downloads too much to be part of every check.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import Path as ZipPath

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
WINDOWS = {"os_name": "nt", "sys_platform": "win32", "platform_system": "Windows"}
MACOS = {"os_name": "posix", "sys_platform": "darwin", "platform_system": "Darwin"}
PLATFORMS = {
    "win_amd64": WINDOWS | {"platform_machine": "AMD64"},
    "macosx_14_0_arm64": MACOS | {"platform_machine": "arm64"},
    "macosx_14_0_x86_64": MACOS | {"platform_machine": "x86_64"},
}


def applying(lines: list[str], environment: dict[str, str]) -> list[Requirement]:
    """The requirements whose markers hold in an environment."""
    requirements = map(Requirement, lines)
    return [one for one in requirements if one.marker is None or one.marker.evaluate(environment)]


def needs_of(wheel: Path) -> list[str]:
    """What a wheel says that it requires."""
    (folder,) = [folder for folder in ZipPath(wheel).iterdir() if folder.name.endswith(".dist-info")]
    metadata, _ = parse_email((folder / "METADATA").read_bytes())
    return metadata.get("requires_dist", [])


def problems(platform: str, python: str) -> Iterator[str]:
    """Whatever would stop the pins from installing there without a compiler."""
    environment = PLATFORMS[platform] | {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
    lines = [line for line in REQUIREMENTS.read_text().splitlines() if line[:1].isalnum()]
    pins = {canonicalize_name(pin.name): str(pin.specifier) for pin in applying(lines, environment)}
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        command += [f"--platform={platform}", f"--python-version={python}", f"--dest={folder}"]
        done = subprocess.run([*command, *(name + pin for name, pin in pins.items())], capture_output=True, text=True)
        if done.returncode:
            yield from (line[:200] for line in done.stderr.splitlines() if line.startswith("ERROR"))
            yield "pip download failed"
        for wheel in Path(folder).glob("*.whl"):
            for need in applying(needs_of(wheel), environment):
                pin = pins.get(canonicalize_name(need.name))
                if pin is None or not need.specifier.contains(pin.removeprefix("=="), prereleases=True):
                    yield f"{wheel.name} needs {need}, and the pin is {pin}"


def main() -> int:
    """Print each target with its problems. Returns the exit status."""
    status = 0
    for platform in PLATFORMS:
        for python in PYTHONS:
            found = list(problems(platform, python))
            print(f"{platform}, Python {python}:", "; ".join(found) or "ok", flush=True)
            if found:
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
