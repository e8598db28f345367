"""TracePro-style text: a table headed X Pos ... X Vec ..., in millimetres, under a few settings."""

import re
from dataclasses import replace

from . import tables
from .layout import Layout, check_count
from .text import NUMBER, Text

# The values at which each setting does nothing. Writers put a factor of 1 whatever their unit.
NEUTRAL = {"rotation": {0}, "translation": {0}, "scale": {1}, "conversion factor": {1, 1000}}


def recognises(text: Text) -> bool:
    return any(re.search(r"x[ _]pos.*x[ _]vec", line.lower()) for line in text.preamble)


def read(text: Text) -> Layout:
    layout = tables.read_text(text, default_unit="mm")
    preamble = "".join(text.preamble).lower()
    if promised := re.search(r"nbrrays generated:?\s*(\d{1,18})", preamble):
        check_count(int(promised[1]), len(layout.records))
    notes = [
        f"the header's {name} is not applied"
        for name, neutral in NEUTRAL.items()
        for line in re.findall(rf"^\s*{name}.*", preamble, re.MULTILINE)
        if not set(map(float, re.findall(NUMBER, line))) <= neutral
    ]
    return replace(layout, format="TracePro text", notes=(*layout.notes, *notes))
