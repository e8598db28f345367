"""Running a renderer's jobs, several at once."""

import json
import os
import shlex
import shutil
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from ...cases import CaseError
from ...images import Image, ImageError
from ...images.files import Content, write_content, write_whole
from ...scene.errors import naming
from .jobs import Job, RenderFailure, read_picture
from .launchers import HERE, Command, Function, NoPicture, end_of
from .processes import Processes
from .renderer import Renderer
from .staging import Staged, beside

SCRIPT, JOB_FILE = "command.sh", "job.json"


class Runner:
    is_prompt = True

    def __init__(self, renderer: Renderer, jobs: int | None = None) -> None:
        """`jobs` is the most pictures at once, unless the renderer's file says."""
        from joblib import cpu_count

        if not (renderer.settings.command or renderer.settings.function):
            raise CaseError(f"{renderer.name}: has neither a command nor a function to run")
        self.renderer = renderer
        with ExitStack() as self._stack:
            scratch = TemporaryDirectory(prefix="twinlens-", ignore_cleanup_errors=True)
            self._scratch = Path(self._stack.enter_context(scratch))
            self._processes = Processes()
            self._stack.callback(self._processes.close)
            self._launcher = (
                Command(renderer, self._processes)
                if renderer.settings.command
                else Function(renderer, self._processes, self._scratch)
            )
            self._stack = self._stack.pop_all()
        self.is_seeded = self._launcher.is_seeded
        self.jobs = renderer.settings.jobs or jobs or cpu_count()
        self._pool = ThreadPoolExecutor(self.jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._stack:
            self._processes.stop()
            self._pool.shutdown(cancel_futures=True)
            self._launcher.close()

    def render(self, jobs: Sequence[Job]) -> Iterator[Image]:
        """In order, and only a few ahead of the caller, so that they do not pile up.

        Raises:
            RenderFailure: For a crash, a hang, or a picture that is missing, stale or unfit.
            Unsupported, Inexpressible: If the renderer or its format cannot do a job.
        """
        started = deque[Future[Image]]()
        try:
            for job in jobs:
                started.append(self._pool.submit(self._run, job))
                if len(started) > self.jobs:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            for future in started:
                future.cancel()

    def leave(self, job: Job, folder: Path) -> None:
        """Fill a folder with all that it takes to run a job again without twinlens."""
        values, files = self._stage(job, folder)
        kept = {name: values[name] for name in ("spp", "seed", "width", "height")}
        files[folder / JOB_FILE] = json.dumps(kept).encode() + b"\n"
        files |= {folder / file.name: file.read_bytes() for file in self._launcher.helpers}
        for name in ("scene", "output"):
            if Path(values[name]).parent == folder.absolute():
                values[name] = f"{HERE}/{Path(values[name]).name}"
        lines = [
            "#!/bin/sh",
            'here=$(cd "$(dirname "$0")" && pwd)',
            f"cd {shlex.quote(str(self.renderer.folder))} || exit",
            *(line.replace(HERE, "'\"$here\"'") for line in self._launcher.script(values)),
        ]
        files[folder / SCRIPT] = os.fsencode("\n".join(lines) + "\n")
        write_whole(files)
        with naming(folder / SCRIPT):
            (folder / SCRIPT).chmod(0o755)

    def _run(self, job: Job) -> Image:
        with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            (values, files), log = self._stage(job, Path(folder)), Path(folder, "log.txt")
            for path, content in files.items():
                with naming(path):
                    write_content(path, content)
            try:
                return read_picture(self.renderer, job, self._launcher.run(values, log))
            except (NoPicture, ImageError) as error:
                what = str(error).replace(f"{folder}/", "")
                if isinstance(error, ImageError) and self._launcher.prints:
                    what += "; all of stdout is taken for the picture, so print messages on stderr"
                raise RenderFailure(job, what, self._launcher.line(values), end_of(log)) from None

    def _stage(self, job: Job, folder: Path) -> tuple[dict[str, Any], dict[Path, Content]]:
        """A value for each placeholder, and the files of the job's scene."""
        output = str(folder.absolute() / f"picture.{self.renderer.image_format}")
        width, height = job.size or (None, None)
        values = {"output": output, "spp": job.spp, "seed": job.seed}
        values |= {"width": width, "height": height, "max_bounces": None, "python": sys.executable}
        if isinstance(job.scene, Staged):
            assert job.spp
            content, side_files = job.scene.files(job.spp, job.seed, output)
            scene = folder / f"scene{job.scene.suffix}"
            files = beside(folder, side_files) | {scene: content}
            values["max_bounces"] = job.scene.scene.render.max_bounces
        else:
            scene, files = job.scene.absolute(), {}
        for name in sorted(self.renderer.settings.placeholders - {"scene"}):
            if values[name] is None:
                raise CaseError(f"{scene}: its case gives no {name} for the command's {{{name}}}")
        return {"scene": str(scene.absolute()), **values}, files


def clear_failure(folder: Path) -> None:
    """Remove what `leave` made in an earlier run, and nothing else."""
    with naming(folder):
        if (folder / JOB_FILE).is_file():
            shutil.rmtree(folder)
