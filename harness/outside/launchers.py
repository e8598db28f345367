"""The two ways to get a picture: start a command, or call a function in a process that stays."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ...cases import CaseError
from .jobs import Unsupported
from .processes import Processes, ending, finishes
from .renderer import STDOUT, Renderer, fill

HOST = Path(__file__).with_name("host.py")
HERE = "<here>"  # In a script's values, the folder that it lies in when it is run.
LOG_LINES, LOG_BYTES, LINE_LENGTH = 10, 2**13, 300
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

Values = Mapping[str, Any]  # By placeholder.


class NoPicture(Exception):
    """The message says what happened instead."""


def end_of(log: Path) -> list[str]:
    """Its last lines, as text that is safe to print."""
    with log.open("rb") as stream:
        stream.seek(max(log.stat().st_size - LOG_BYTES, 0))
        text = COLOURS.sub("", stream.read().decode(errors="replace"))
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return [line.rstrip()[:LINE_LENGTH] for line in lines if line.strip()][-LOG_LINES:]


def _program(renderer: Renderer, program: str, env: Mapping[str, str]) -> str:
    """Where it is, as seen from the renderer's folder."""
    place = str(renderer.folder / program) if os.sep in program else program
    if found := shutil.which(place, path=env.get("PATH")):
        return found
    if (renderer.folder / program).is_file():
        remedy = "make it executable" if os.sep in program else f'write "./{program}"'
        raise CaseError(f"{renderer.name}: cannot run {program}; {remedy}")
    raise CaseError(f"{renderer.name}: there is no program {place}")


def _shell_words(env: Mapping[str, str], arguments: list[str]) -> str:
    settings = [f"{name}={value}" for name, value in env.items()]
    return shlex.join(["env", *settings, *arguments] if env else arguments)


class Command:
    helpers: tuple[Path, ...] = ()  # The files that its script needs beside it.

    def __init__(self, renderer: Renderer, processes: Processes) -> None:
        self.renderer, self.settings, self.processes = renderer, renderer.settings, processes
        self.is_seeded = renderer.is_seeded
        self.prints = (self.settings.output or "").lower() == STDOUT
        self.insists = None if self.prints else self.settings.output

    def line(self, values: Values) -> str:
        """For a POSIX shell, in the renderer's folder."""
        redirect = f" > {shlex.quote(values['output'])}" if self.prints else ""
        return _shell_words(self._env(values), self._arguments(values)) + redirect

    def script(self, values: Values) -> list[str]:
        if not self.insists:
            return [self.line(values)]
        place, output = (shlex.quote(one) for one in (fill(self.insists, values), values["output"]))
        return [
            f"place={place}",
            '[ -e "$place" ] && mv -- "$place" "$place.kept-$$"',
            "finish() {",
            f'  mv -- "$place" {output}',
            '  [ ! -e "$place.kept-$$" ] || mv -- "$place.kept-$$" "$place"',
            "}",
            "trap finish EXIT; trap exit HUP INT TERM",
            self.line(values),
        ]

    def run(self, values: Values, log: Path) -> Path:
        output = Path(values["output"])
        if not self.insists:
            return self._run(values, log, output)
        place = self.renderer.path(fill(self.insists, values))
        try:
            with self.processes.lending(place):
                return self._run(values, log, place)
        except OSError as error:
            raise CaseError(f"{place}: {error.strerror}") from None

    def _run(self, values: Values, log: Path, place: Path) -> Path:
        output, env = Path(values["output"]), os.environ | self._env(values)
        program, *arguments = self._arguments(values)
        with ExitStack() as files:
            errors = files.enter_context(log.open("wb"))
            try:
                process = self.processes.start(
                    [_program(self.renderer, program, env), *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=files.enter_context(output.open("wb")) if self.prints else errors,
                    stderr=errors,
                    cwd=self.renderer.folder,
                    env=env,
                )
            except (OSError, ValueError) as error:
                raise CaseError(f"{self.renderer.name}: cannot run {program}: {error}") from None
        is_in_time = finishes(process, self.settings.timeout)
        self.processes.end(process)
        if place != output and place.is_file():
            shutil.move(place, output)
        if not is_in_time:
            raise NoPicture(f"it hung: there was no picture within {self.settings.timeout:g} s")
        if process.returncode:
            raise NoPicture(ending(process.returncode))
        if not output.is_file():
            raise NoPicture(f"it wrote no picture to {place}")
        return output

    def close(self) -> None:
        """No process of its own stays."""

    def _arguments(self, values: Values) -> list[str]:
        return [fill(one, values) for one in self.settings.command or ()]

    def _env(self, values: Values) -> dict[str, str]:
        return {name: fill(value, values) for name, value in self.settings.env.items()}


class Host:
    """One process that has loaded the function."""

    def __init__(self, function: "Function", log: Path) -> None:
        self.processes, self.timeout = function.processes, function.renderer.settings.timeout
        self.log, (reading, writing) = log, os.pipe()
        env = os.environ | function.env | {"TWINLENS_REPLIES": str(writing)}
        program, *arguments = function.renderer.settings.python
        self.replies = os.fdopen(reading, "rb")
        with log.open("ab") as errors, os.fdopen(writing, "wb"):
            self.process = self.processes.start(
                [_program(function.renderer, program, env), *arguments, str(HOST)],
                stdin=subprocess.PIPE,
                stdout=errors,
                stderr=errors,
                pass_fds=[writing],
                cwd=function.renderer.folder,
                env=env,
                bufsize=0,
            )

    def ask(self, values: Values) -> dict[str, Any]:
        assert self.process.stdin
        os.truncate(self.log, 0)
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(values).encode() + b"\n")
        return self.reply(self.timeout)

    def reply(self, timeout: float) -> dict[str, Any]:
        is_in_time = select.select([self.replies], [], [], timeout)[0]
        if is_in_time and (line := self.replies.readline()):
            return dict(json.loads(line))
        if is_in_time:
            finishes(self.process, timeout)
        self.close()
        if is_in_time:
            raise NoPicture(ending(self.process.returncode))
        raise NoPicture(f"it hung: there was no picture within {timeout:g} s")

    def close(self) -> None:
        assert self.process.stdin
        self.processes.end(self.process)
        self.process.stdin.close()
        self.replies.close()


class Function:
    """One host is started now, so that a function that cannot be loaded is an error at once."""

    prints, helpers = False, (HOST,)
    LOADING = 300.0  # The time that its imports may take [s].

    def __init__(self, renderer: Renderer, processes: Processes, scratch: Path) -> None:
        self.renderer, self.processes, self.scratch = renderer, processes, scratch
        self.env = {**renderer.settings.env, "TWINLENS_FUNCTION": renderer.settings.function or ""}
        self.idle = SimpleQueue[Host]()
        host, takes = self._start()
        self.idle.put(host)
        self.is_seeded = "seed" in takes

    def line(self, values: Values) -> str:
        """For a POSIX shell, in the renderer's folder, with the host beside the output."""
        host = Path(values["output"]).with_name(HOST.name)
        call = _shell_words(self.env, [*self.renderer.settings.python, str(host)])
        # The shell cannot quote a folder for JSON, so the host takes a bare name to be beside it.
        job = dict(values)
        job |= {key: values[key].removeprefix(f"{HERE}/") for key in ("scene", "output")}
        return f"printf '%s\\n' {shlex.quote(json.dumps(job, ensure_ascii=False))} | {call}"

    def script(self, values: Values) -> list[str]:
        return [self.line(values)]

    def run(self, values: Values, log: Path) -> Path:
        log.touch()
        try:
            host = self.idle.get_nowait()
        except Empty:
            host, _ = self._start()
        try:
            reply = host.ask(values)
        finally:
            shutil.copyfile(host.log, log)
        self.idle.put(host)
        if "unsupported" in reply:
            raise Unsupported(reply["unsupported"])
        if "error" in reply:
            raise NoPicture(f"it raised {reply['error']}")
        if not Path(reply["output"]).is_file():
            raise NoPicture("it neither returned a picture nor wrote one")
        return Path(reply["output"])

    def close(self) -> None:
        while not self.idle.empty():
            self.idle.get().close()

    def _start(self) -> tuple[Host, list[str]]:
        host = Host(self, self.scratch / f"host-{os.urandom(8).hex()}.log")
        try:
            reply = host.reply(self.LOADING)
        except NoPicture as error:
            reply = {"error": ": ".join([str(error), *end_of(host.log)[-1:]])}
        if "error" in reply:
            host.close()
            function = self.renderer.settings.function
            raise CaseError(f"{self.renderer.name}: cannot load {function}: {reply['error']}")
        return host, reply["takes"]
