"""Puts the programs into the wheel, and tags it for their platform.

It builds them, unless MASTERY_PROGRAMS names a folder that has their bin/ and licenses/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The oldest macOS is Go's own.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_{glibc}_x86_64",
    "linux/arm64": "manylinux_2_{glibc}_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}
OLDEST_GLIBC = 17


def described_version() -> str:
    """Return the version that the programs print. The Makefile gives it, but to pip."""
    if version := os.environ.get("MASTERY_VERSION"):
        return version
    describe = ["git", "describe", "--tags", "--always", "--dirty"]
    if not (shutil.which("git") and Path(".git").exists()):
        return "unknown"
    return subprocess.run(describe, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def package_version() -> str:
    """Return that version as Python spells one: v1.2.0-3-gabc is 1.2.0+3.gabc, and abc is 0+abc."""
    described = described_version()
    release = re.match(r"v?(\d+(?:\.\d+)+)", described)
    local = ".".join(re.findall(r"[A-Za-z0-9]+", described[release.end() if release else 0 :]))
    return (release[1] if release else "0") + (f"+{local}" if local else "")


def platform_tag(programs: list[Path]) -> str:
    built = subprocess.run(["go", "version", "-m", programs[0]], check=True, stdout=subprocess.PIPE, text=True).stdout
    settings = dict(re.findall(r"build\t(GOOS|GOARCH)=(\w+)", built))
    platform = f"{settings['GOOS']}/{settings['GOARCH']}"
    if platform not in PLATFORM_TAGS:
        sys.exit(f"there is no wheel for {platform}, only for {', '.join(PLATFORM_TAGS)}")
    # A program that links the C library names the versions that it needs.
    needs = [int(minor) for path in programs for minor in re.findall(rb"GLIBC_2\.(\d+)", path.read_bytes())]
    return PLATFORM_TAGS[platform].format(glibc=max([OLDEST_GLIBC, *needs]))


def build_programs(folder: Path) -> None:
    if not shutil.which("go"):
        sys.exit("building Mastery needs Go 1.26 or later on PATH: see https://go.dev/dl/")
    if sys.platform != "win32" and shutil.which("make"):
        # Only the Makefile knows how to add the CUDA device.
        subprocess.run(["make", "programs", f"OUT={folder}", f"VERSION={described_version()}"], check=True)
    else:
        flags = f"-s -w -X mastery/internal/base/version.Version={described_version()}"
        subprocess.run(["go", "build", "-ldflags", flags, "-o", f"{folder}/bin/", "./cmd/mastery"], check=True)
        train = folder / "bin" / ("train.exe" if sys.platform == "win32" else "train")
        subprocess.run(["go", "build", "-ldflags", "-s -w", "-o", train, "./scripts/launcher"], check=True)


class ProgramsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("the package holds compiled programs, so it cannot be installed as editable; leave out -e")
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(os.environ.get("MASTERY_PROGRAMS", self._scratch.name))
        if "MASTERY_PROGRAMS" not in os.environ:
            build_programs(folder)
        for part in ["bin", "licenses"]:
            if (folder / part).exists():
                build_data["force_include"][str(folder / part)] = f"mastery/{part}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(sorted((folder / 'bin').iterdir()))}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
