"""The second pass: the same cases as a user who has no account, and a copy of what they need."""

import os
import pwd
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from .toolbox import SYSTEM, outside

PATIENCE = 3600


def run(stage: Path, lictor: Path, programs: Path, arguments: list[str]) -> bool:
    uid = _unused_uid()
    stage.chmod(0o755)
    home = stage / "home"
    home.mkdir()
    os.chown(home, uid, uid)
    shutil.copytree(Path(__file__).parent, stage / "everyday")
    _copy(lictor, stage / "lictor")
    programs = _within_reach(programs, stage / "programs") if programs.exists() else programs
    folders = [*_rust(stage), *map(Path, os.environ["PATH"].split(os.pathsep))]
    path = os.pathsep.join(str(folder) for folder in folders if _is_open(folder))
    python = shutil.which("python3", path=f"{programs}/bin{os.pathsep}{path}") or sys.executable
    options = ["--lictor", str(stage / "lictor"), "--programs", str(programs), *arguments]
    done = subprocess.run(
        [python, "-B", "-m", "everyday", *options],
        cwd=stage,
        env={"PATH": path, "HOME": str(home), "TMPDIR": str(home), "CI": os.environ.get("CI", "")},
        user=uid,
        group=uid,
        extra_groups=[],
        timeout=PATIENCE,
    )
    return done.returncode == 0


def _unused_uid() -> int:
    """One with no account and no process."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            taken.add(process.stat().st_uid)
        except OSError:
            continue
    return next(uid for uid in range(54000, 60000) if uid not in taken)


def _rust(stage: Path) -> list[Path]:
    if shutil.which("rustc") is None:
        return []
    sysroot = Path(outside("rustc", "--print", "sysroot"))
    if any(sysroot.is_relative_to(system) for system in SYSTEM):
        return []
    return [_within_reach(sysroot, stage / "rust") / "bin"]


def _within_reach(tree: Path, copy: Path) -> Path:
    if _is_open(tree):
        return tree
    unused = shutil.ignore_patterns("doc", "man", "include")
    shutil.copytree(tree, copy, symlinks=True, ignore=unused, copy_function=_copy)
    return copy


def _is_open(folder: Path) -> bool:
    real = folder.resolve()
    return real.is_dir() and all(
        step.stat().st_mode & stat.S_IXOTH for step in [real, *real.parents]
    )


def _copy(source: str | Path, target: str | Path) -> None:
    """A hard link where one can be made, since a toolchain is large."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
