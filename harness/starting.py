"""The first files of somebody's repository: a renderer file, a case and a CI workflow."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..images.files import write_whole

STARTERS = Path(__file__).parent / "starters"
RENDERER_FILE, CASE = "renderer.toml", "twinlens-cases/grey-ball"

# Where each starter goes. A group is written whole or left alone, since its files belong together.
GROUPS = (
    {RENDERER_FILE: "renderer.toml"},
    {f"{CASE}/case.py": "grey_ball.py", f"{CASE}/scene.toml": "grey_ball.toml"},
    {".github/workflows/twinlens.yml": "workflow.yml"},
)
EXAMPLE = {"tracer.py": "tracer.py"}


@dataclass(frozen=True)
class Started:
    written: tuple[Path, ...]
    left: tuple[Path, ...]  # They were there already.


def init(folder: str | Path = ".", *, example: bool = False) -> Started:
    """Write those starter files that are missing. `example` adds the tutorial's tracer."""
    wanted, left = dict[Path, str](), list[Path]()
    for group in (*GROUPS, EXAMPLE) if example else GROUPS:
        places = {Path(folder, place): starter for place, starter in group.items()}
        present = [place for place in places if os.path.lexists(place)]
        left += present
        wanted |= {} if present else places
    write_whole({place: (STARTERS / starter).read_bytes() for place, starter in wanted.items()})
    return Started(tuple(wanted), tuple(left))
