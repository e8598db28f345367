"""Mitsuba 3, as an outside renderer. TWINLENS_MITSUBA_VARIANT chooses another variant."""

import os
from typing import Any

try:
    import drjit
    import mitsuba
except ModuleNotFoundError:
    raise ImportError("this needs Mitsuba: pip install 'mitsuba~=3.9.1'") from None

# The scalar variant needs no LLVM and compiles nothing, which suits many small scenes.
mitsuba.set_variant(os.environ.get("TWINLENS_MITSUBA_VARIANT", "scalar_rgb"))
drjit.set_thread_count(1)  # Seeds are rendered side by side.


def render(scene: str, seed: int, spp: int = 0) -> Any:
    loaded: Any = mitsuba.load_file(scene, parallel=False)
    return loaded.integrator().render(loaded, seed=seed, spp=spp)
