"""Every one-token change to the kernels that the mutation score draws from."""

import difflib
import hashlib
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import combinations

import numpy as np
import pyopencl as cl

from twinlens.gpu.builds import Build
from twinlens.gpu.devices import choose_device
from twinlens.gpu.program import Program
from twinlens.gpu.source import ENUMS, KERNEL_FILES, kernel_source

TEXTS = {
    f"{name}.cl": files("twinlens.gpu").joinpath("kernels", f"{name}.cl").read_text("utf-8")
    for name in KERNEL_FILES
}

# Each kernel is `run_tasks` with constant switches, which leave these calls out of it.
LIGHT_ONLY = {"start_lamps_or_files", "advance_light_paths"}
LEFT_OUT = {
    "trace_camera_paths": LIGHT_ONLY | {"gather_photons"},
    "trace_gathering_paths": LIGHT_ONLY,
    "trace_light_paths": {"start_camera_paths", "advance_camera_paths", "add_light"},
}

BINARY = {
    "operator": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "<<": ">>", ">>": "<<"}
    | {"&": "|", "|": "&", "^": "|", "&&": "||", "||": "&&"}
    | {"+=": "-=", "-=": "+=", "*=": "/=", "&=": "|=", "|=": "&=", "^=": "|="},
    "comparison": {"<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <=", "==": "!=", "!=": "=="},
}
UNARY = {"-": "", "!": "", "~": "", "++": "--", "--": "++"}
NAMED = {"true": "false", "false": "true", "M_PI_F": "M_1_PI_F", "M_1_PI_F": "M_PI_F"}
NAMED |= {"INFINITY": "1.0f", "NO_LANES": "!NO_LANES"}
for prefix, enum in ENUMS:  # A member of an enumeration becomes the next.
    members = [f"{prefix}_{member.name}" for member in enum]
    NAMED |= dict(zip(members, members[1:] + members[:1], strict=True))
COMMUTING = {("add", 0, 1), ("mul", 0, 1), ("dot3", 0, 1), ("fused", 0, 1)}

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
CONDITION = re.compile(r"#(if|elif|else|endif)")
TOKEN = re.compile(r"\d(?:[ep]-|[\w.])*|\w+|<<|>>|&&|\|\||\+\+|--|->|##|[-+*&|^<>=!]=|\S")
FUNCTION = re.compile(r"^INLINE \w+ (\w+)\(([^)]*)\)\s*(?:\{[^\n]*\}$|\{.*?^\})", re.M | re.DOTALL)
MACRO = re.compile(r"^#define (\w+)(?:\\\n|[^\n])*", re.M)
KERNEL_LINE = re.compile(r"^KERNEL\((\w+),.*$", re.M)


@dataclass(frozen=True)
class Mutant:
    file: str
    start: int  # In the file's text.
    old: str
    new: str
    kind: str
    function: str  # Or macro.
    kernels: tuple[str, ...]  # Those that the change is in.
    repeat: int = 0  # How many changes that read the same come before it in the function.

    @property
    def line(self) -> int:
        return TEXTS[self.file].count("\n", 0, self.start) + 1

    @property
    def change(self) -> str:
        """Its line, with the change in it. This outlasts edits elsewhere."""
        text = TEXTS[self.file]
        before = text[: self.start].rpartition("\n")[2]
        after = text[self.start + len(self.old) :].partition("\n")[0].partition("/*")[0]
        words = f"{before}«{self.old} → {self.new}»{after}".rstrip("\\").split()
        return " ".join(words) + f" #{self.repeat + 1}" * (self.repeat > 0)

    @property
    def name(self) -> str:
        return hashlib.sha256(f"{self.function} {self.change}".encode()).hexdigest()[:8]

    def text(self) -> str:
        text = TEXTS[self.file]
        return text[: self.start] + self.new + text[self.start + len(self.old) :]

    def source(self) -> str:
        return kernel_source().replace(TEXTS[self.file], self.text())

    def diff(self) -> str:
        lines = (text.splitlines(keepends=True) for text in (TEXTS[self.file], self.text()))
        paths = (f"{side}/gpu/kernels/{self.file}" for side in "ab")
        return "".join(difflib.unified_diff(*lines, *paths))


def draw(sites: list[list[Mutant]], count: int, seed: int) -> list[Mutant]:
    """Sites evenly and without repeats, then one change of each. A longer draw begins the same."""
    rng = random.Random(seed)
    return [rng.choice(site) for site in rng.sample(sites, len(sites))[:count]]


def find_sites(codes: dict[str, str]) -> list[list[Mutant]]:
    """For each place that can be changed, its changes. `codes` is that of `compiled_code`."""
    owners = {file: _owners(code) for file, code in codes.items()}
    kernels_of, signatures = _kernels_of(codes, owners), _signatures(codes)
    sites, seen = [], Counter[str]()
    for file, code in codes.items():
        for start, end, kind, news in sorted(_changes(code, signatures)):
            around = [
                (last - first, name) for name, first, last in owners[file] if first <= start < last
            ]
            if not around or not (kernels := kernels_of[min(around)[1]]):
                continue
            site = []
            for new in news:
                fields = file, start, TEXTS[file][start:end], new, kind, min(around)[1], kernels
                name = Mutant(*fields).name
                site.append(Mutant(*fields, seen[name]))
                seen[name] += 1
            sites.append(site)
    return sites


def compiled_code() -> dict[str, str]:
    """Each file, with blanks for its comments and for what this device's compiler leaves out."""
    lines = [
        (file, line)
        for file, text in TEXTS.items()
        for line in COMMENT.sub(_blank, text).splitlines(keepends=True)
    ]
    codes = dict.fromkeys(TEXTS, "")
    for (file, line), is_kept in zip(lines, _kept([line for _, line in lines]), strict=True):
        codes[file] += line if is_kept and not line.startswith("#pragma") else _blank([line])
    return codes


def _blank(match: re.Match[str] | list[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _kept(lines: list[str]) -> np.ndarray:
    """The device's own preprocessor tells: each line becomes a statement that marks it."""
    body = "".join(
        line if CONDITION.match(line) else f"kept[{row}] = 1;\n" for row, line in enumerate(lines)
    )
    device, kept = choose_device(), np.zeros(len(lines), np.uint8)
    program = Program(
        device, f"__kernel void mark(__global uchar *kept) {{\n{body}}}", Build(device.lanes)
    )
    buffer = program.upload(kept)
    program.kernels["mark"](program.queue, (1,), (1,), buffer)
    cl.enqueue_copy(program.queue, kept, buffer)
    return kept


def _owners(code: str) -> list[tuple[str, int, int]]:
    """The functions, macros and kernels, each with its span."""
    found = (
        match for pattern in (FUNCTION, MACRO, KERNEL_LINE) for match in pattern.finditer(code)
    )
    return [(match[1], *match.span()) for match in found]


def _kernels_of(
    codes: dict[str, str], owners: dict[str, list[tuple[str, int, int]]]
) -> dict[str, tuple[str, ...]]:
    """For each function or macro, the kernels that reach it."""
    mentions: dict[str, set[str]] = defaultdict(set)
    for file, spans in owners.items():
        for name, first, last in spans:
            mentions[name] |= set(re.findall(r"\w+", codes[file][first:last]))
    kernels_of: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for kernel, left_out in LEFT_OUT.items():
        reached, fresh = set[str](), {kernel}
        while fresh:
            reached |= fresh
            fresh = {word for name in fresh for word in mentions[name]} - reached - left_out
        for name in reached:
            kernels_of[name] += (kernel,)
    return kernels_of


def _signatures(codes: dict[str, str]) -> dict[str, list[str]]:
    """The types of each function's parameters."""
    return {
        match[1]: ["".join(re.sub(r"\w+$", "", one).split()) for one in match[2].split(",")]
        for code in codes.values()
        for match in FUNCTION.finditer(code)
    }


def _changes(
    code: str, signatures: dict[str, list[str]]
) -> Iterator[tuple[int, int, str, list[str]]]:
    """Spans of the code, each with a kind of change and what may stand there instead."""
    tokens = list(TOKEN.finditer(code))
    definitions = {match.start(1) for match in FUNCTION.finditer(code)}
    for index, token in enumerate(tokens):
        word, (start, end) = token[0], token.span()
        # The formatter puts space on both sides of a binary operator, and of no other.
        if code[start - 1].isspace() and code[end].isspace():
            for kind, table in BINARY.items():
                if word in table:
                    yield start, end, kind, table[word].split()
        elif word in UNARY:
            yield start, end, "operator", [UNARY[word]]
        if word[0].isdigit():
            yield start, end, "constant", _other_numbers(word)
        elif word in NAMED and tokens[index - 1][0] != "define":
            yield start, end, "constant", [NAMED[word]]
        elif word in signatures and code[end] == "(" and start not in definitions:
            yield from _swaps(code, word, signatures[word], _arguments(tokens[index + 1 :]))


def _other_numbers(word: str) -> list[str]:
    """A float doubled or halved, or a whole number one up or down. Zero becomes one."""
    is_hex = word.startswith("0x")
    if word.endswith("f") and (not is_hex or "p" in word):
        value = float.fromhex(word[:-1]) if is_hex else float(word[:-1])
        return [f"{one!r}f" for one in ((2 * value, value / 2) if value else (1.0,))]
    digits = word.rstrip("ul")
    others = [one for one in (int(digits, 0) + 1, int(digits, 0) - 1) if one >= 0]
    return [(f"0x{one:X}" if is_hex else str(one)) + word[len(digits) :] for one in others]


def _arguments(tokens: list[re.Match[str]]) -> list[tuple[int, int]]:
    """The spans of a call's arguments. The tokens begin with its bracket."""
    spans, depth, first = [], 0, 1
    for index, token in enumerate(tokens):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            spans.append((tokens[first].start(), tokens[index - 1].end()))
            first = index + 1
        if depth == 0:
            break
    return spans


def _swaps(
    code: str, function: str, types: list[str], spans: list[tuple[int, int]]
) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each argument with the next one of its type, unless that is plainly no change."""
    for i, j in combinations(range(len(spans)), 2):
        first, second = (code[slice(*spans[one])] for one in (i, j))
        is_next = types[i] == types[j] and types[i] not in types[i + 1 : j]
        if is_next and first != second and (function, i, j) not in COMMUTING:
            between = code[spans[i][1] : spans[j][0]]
            yield spans[i][0], spans[j][1], "swap", [second + between + first]
