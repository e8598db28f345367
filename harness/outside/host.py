"""Calls a renderer's function once for each line of JSON on stdin.

This file runs alone, under the renderer's own Python. TWINLENS_FUNCTION names the function, and
each reply is a line of JSON on the file descriptor TWINLENS_REPLIES, or else on stdout.
"""

import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

ARGUMENTS = ("scene", "output", "spp", "seed", "width", "height", "max_bounces")


def load(place: str) -> Callable[..., Any]:
    module, _, name = place.rpartition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).absolute().parent))
        module = Path(module).stem
    else:
        sys.path.insert(0, str(Path.cwd()))
    function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    return function


def names_taken(function: Callable[..., Any]) -> list[str]:
    signature = inspect.signature(function)
    takes_all = any(one.kind == one.VAR_KEYWORD for one in signature.parameters.values())
    names = [name for name in ARGUMENTS if takes_all or name in signature.parameters]
    signature.bind(**dict.fromkeys(["scene", *names]))
    return names


def call(function: Callable[..., Any], names: list[str], job: dict[str, Any]) -> dict[str, Any]:
    try:
        picture = function(**{name: job[name] for name in names if job[name] is not None})
        if picture is None or isinstance(picture, (str, os.PathLike)):
            return {"output": str(Path(picture or job["output"]).absolute())}
        import numpy as np

        output = str(Path(job["output"]).with_suffix(".npy"))
        np.save(output, np.asarray(picture), allow_pickle=False)
        return {"output": output}
    except NotImplementedError as error:
        return {"unsupported": str(error) or "the renderer says that it is not implemented"}
    except Exception as error:
        return failed(error)


def failed(error: Exception) -> dict[str, Any]:
    traceback.print_exc()
    return {"error": f"{type(error).__name__}: {error}".splitlines()[0]}


def main() -> None:
    replies = os.fdopen(int(os.environ.get("TWINLENS_REPLIES", 1)), "w", closefd=False)

    def reply(message: dict[str, Any]) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        print(json.dumps(message), file=replies, flush=True)

    here = str(Path(__file__).resolve().parent)  # Its neighbours must not hide the user's modules.
    sys.path[:] = [folder for folder in sys.path if folder != here]
    try:
        function = load(os.environ["TWINLENS_FUNCTION"])
        names = names_taken(function)
    except Exception as error:
        reply(failed(error))
        return
    reply({"takes": names})
    for line in sys.stdin:
        job = json.loads(line)
        job.update({name: str(Path(here, job[name])) for name in ("scene", "output")})
        reply(call(function, names, job))


if __name__ == "__main__":
    main()
