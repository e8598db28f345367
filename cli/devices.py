"""twinlens devices"""

from argparse import Namespace
from dataclasses import asdict

from .. import harness
from ..gpu.devices import advice
from ..harness.hardware import Proof
from .common import Outcome, say, warn


def run(options: Namespace) -> Outcome:
    found, notes = harness.devices(options.prove), advice()
    for one in found:
        named = f"{one.id}  {one.kind}  {one.name} ({one.driver}, lanes: {one.lanes})"
        say(options, f"{named}  {one.state}")
        for line in [one.fault] if one.fault else map(_line, one.proofs):
            say(options, f"     {line}")
    warn(notes)
    outcome = {"devices": [asdict(one) for one in found], "notes": notes}
    if all(one.state == "broken" for one in found):
        outcome |= {"verdict": "error", "error": "no OpenCL device works"}
    return outcome


def _line(proof: Proof) -> str:
    scenes = " and ".join(proof.flags).lower() or "plain"
    kernels = ", ".join(name.split("_")[1] for name in proof.proven)
    if proof.build is None:
        verdict = "no build is right, so update the driver or choose another --device"
    else:
        verdict = f"right with {proof.build} ({kernels})" if kernels else f"{proof.build} is next"
    return f"{scenes} scenes: {'; '.join([*proof.faults, verdict])}"
