"""What git says of the repository of the current folder."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

# Whatever options this run has, earlier ones may have left these behind.
LEFTOVERS = ("twinlens-out", "twinlens-history", ".twinlens-*", "__pycache__")


@dataclass(frozen=True)
class Checkout:
    """The fields of a `Run` that say which code ran. All are empty outside a repository."""

    commit: str | None = None
    dirty: bool = False
    branch: str | None = None  # None on a detached head.
    committed: datetime | None = None
    subfolder: str = ""  # The current folder, from the top of the repository.


def read_checkout(*outputs: str | Path | None) -> Checkout:
    """A changed or untracked file makes the tree dirty, unless it is in one of these folders."""
    head = _git("log", "-1", "--no-show-signature", "--format=%H %ct")
    top = _git("rev-parse", "--show-toplevel")
    if not (head and top):
        return Checkout()
    commit, seconds = head.split()
    root = Path(top).resolve()
    folders = [Path(folder).resolve() for folder in outputs if folder is not None]
    skipped = [f":(top,exclude,glob)**/{name}/**" for name in LEFTOVERS]
    skipped += [
        f":(top,exclude,literal){folder.relative_to(root).as_posix()}"
        for folder in folders
        if root in folder.parents
    ]
    changes = _git("status", "--porcelain", "--untracked-files=all", "--", ":/", *skipped)
    committed = datetime.fromtimestamp(int(seconds), UTC)
    subfolder = _git("rev-parse", "--show-prefix")
    return Checkout(commit, bool(changes), current_branch(), committed, subfolder)


def changes_digest() -> str | None:
    """Of the uncommitted changes to tracked files. None if there are none."""
    changes = _git("diff", "--no-ext-diff", "--no-color", "--full-index", "HEAD", "--", ":/")
    return hashlib.sha256(os.fsencode(changes)).hexdigest()[:12] if changes else None


def current_branch() -> str | None:
    return _git("branch", "--show-current") or None


def commits_of_head() -> list[str]:
    """The head and its first parents, oldest first."""
    return _git("rev-list", "--first-parent", "--reverse", "HEAD", "--").split()


def _git(*arguments: str) -> str:
    """What git prints. Nothing if it fails or is not installed."""
    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\r\n")
