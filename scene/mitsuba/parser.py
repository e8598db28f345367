"""From XML files to a tree of plugins: parameters, includes and references."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..errors import SceneError
from .plugins import Plugin
from .properties import PROPERTY_TAGS, attributes, parse_property

PLUGIN_TAGS = (
    *("integrator", "sensor", "film", "rfilter", "sampler", "shape", "bsdf", "emitter"),
    *("texture", "medium", "phase", "volume"),
)

# Includes and parameters can each double at every level, so a small file could take for ever.
MAX_NESTING = 32  # Of plugins and included files together.
MAX_INCLUDES = 10_000
MAX_REREAD = 2**24  # [bytes] Of files that are included again, at every time but their first.
MAX_EXPANSION = 2**24  # Characters that all $parameters together stand for.


@dataclass
class Parsed:
    scene: Plugin
    folders: list[Path]  # In which to look for its meshes, in order.
    parameters: dict[str, str]
    files: list[Path]  # The scene file, and all that it includes.


def parse(path: Path, defines: Mapping[str, str]) -> Parsed:
    parser, scene = _Parser(defines), Plugin("scene", "")
    folders = [path.parent, Path.cwd()]
    parser.add_file((path,), folders, scene, depth=0)
    parser.finish()
    return Parsed(scene, folders, parser.parameters, [path, *parser.included])


def find(name: str, folders: Iterable[Path]) -> Path:
    """The first file or folder of this name in a search path."""
    for folder in folders:
        path = folder / PureWindowsPath(name).as_posix()
        if path.is_file() or path.is_dir():  # A device or a pipe might never end.
            return path.absolute()
    raise SceneError(f'cannot find "{name}"')


@dataclass
class _File:
    chain: tuple[Path, ...]  # From the scene file to this one, each included by the one before.
    folders: list[Path]
    is_camel_case: bool


class _Parser:
    def __init__(self, defines: Mapping[str, str]) -> None:
        self.parameters = dict(defines)
        self._unused = set(defines)
        self._by_id: dict[str, Plugin] = {}
        self._holders: list[Plugin] = []  # Those with a <ref> among their children.
        self.included: list[Path] = []
        self._real = cache(Path.resolve)
        self._seen: set[Path] = set()
        self._reread = self._expansion = 0

    def add_file(
        self, chain: tuple[Path, ...], folders: list[Path], parent: Plugin, depth: int
    ) -> None:
        """Add to `parent` the contents of a file's <scene>, or an included file's one plugin."""
        root = _read_xml(chain[-1])
        if root.tag != "scene" and (len(chain) == 1 or root.tag not in PLUGIN_TAGS):
            raise SceneError(f"the outermost element is <{root.tag}>, not <scene>")
        version = re.fullmatch(r"([0-9]{1,9})\.[0-9]+\.[0-9]+", root.attrib.pop("version", ""))
        if not version:
            raise SceneError(f'<{root.tag}> needs a version, like version="3.0.0"')
        file = _File(chain, folders, is_camel_case=int(version[1]) < 2)
        if root.tag == "scene":
            attributes(root, optional=("type", "id", "name"))
        for element in root if root.tag == "scene" else [root]:
            self._add(element, file, parent, depth)

    def finish(self) -> None:
        """Resolve references, which may point forward, and refuse unused parameters."""
        for holder in dict.fromkeys(self._holders):
            holder.children = [
                self._look_up(child.id) if child.tag == "ref" else child
                for child in holder.children
            ]
        if self._unused:
            raise SceneError(f"-D {min(self._unused)}: the scene uses no ${min(self._unused)}")

    def _add(self, element: Element, file: _File, parent: Plugin, depth: int) -> None:
        if depth > MAX_NESTING:
            raise SceneError(f"plugins and includes are nested more than {MAX_NESTING} deep")
        self._substitute(element)
        if element.tag in PLUGIN_TAGS or (element.tag == "spectrum" and "type" in element.attrib):
            self._add_plugin(element, file, parent, depth)
            return
        for child in element:
            if element.tag != "transform" or len(child):
                raise SceneError(
                    f"<{element.tag}> is not a plugin, so it cannot hold <{child.tag}>"
                )
            self._substitute(child)
        match element.tag:
            case "default":
                name, value = attributes(element, "name", "value")
                if not name:
                    raise SceneError("<default> needs a name")
                self.parameters.setdefault(name, value)
            case "ref":
                (target,) = attributes(element, "id", optional=("name",))
                _nest(Plugin("ref", "", target), element, file, parent)
                self._holders.append(parent)
            case "alias":
                target, alias = attributes(element, "id", "as")
                self._register(alias, self._look_up(target))
            case "path" if parent.tag == "scene":
                file.folders.insert(0, find(attributes(element, "value")[0], file.folders))
            case "include":
                self._include(element, file, parent, depth)
            case tag if tag in PROPERTY_TAGS:
                _add_property(element, file, parent)
            case tag:
                parent.refuse(f"<{tag}> is unknown or cannot stand here")

    def _add_plugin(self, element: Element, file: _File, parent: Plugin, depth: int) -> None:
        (kind,) = attributes(element, "type", optional=("id", "name"))
        plugin = Plugin(element.tag, kind, element.get("id", ""))
        if plugin.id:
            self._register(plugin.id, plugin)
        _nest(plugin, element, file, parent)
        for child in element:
            self._add(child, file, plugin, depth + 1)

    def _include(self, element: Element, file: _File, parent: Plugin, depth: int) -> None:
        (name,) = attributes(element, "filename", optional=("name",))
        path = find(name, [file.chain[-1].parent, *file.folders])
        real = self._real(path)
        if real in map(self._real, file.chain):
            raise SceneError(f'"{name}" includes itself')
        self.included.append(path)
        if len(self.included) > MAX_INCLUDES:
            raise SceneError(f"the scene has more than {MAX_INCLUDES:,} includes")
        self._reread += path.stat().st_size * (real in self._seen)
        self._seen.add(real)
        if self._reread > MAX_REREAD:
            raise SceneError(f"files that are included again come to over {MAX_REREAD:,} bytes")
        try:
            # The folders are copied, since a <path> in an included file ends with that file.
            self.add_file((*file.chain, path), list(file.folders), parent, depth + 1)
        except OSError as error:
            raise SceneError(f"{name}: {error.strerror}") from None
        except SceneError as error:
            raise SceneError(f"{name}: {error}") from None

    def _register(self, name: str, plugin: Plugin) -> None:
        if name in self._by_id:
            raise SceneError(f'the id "{name}" is given twice')
        self._by_id[name] = plugin

    def _look_up(self, name: str) -> Plugin:
        if name not in self._by_id:
            raise SceneError(f'no plugin has the id "{name}"')
        return self._by_id[name]

    def _substitute(self, element: Element) -> None:
        for key, text in element.items():
            element.set(key, re.sub(r"\\\$|\$([^$\\]*)", self._expand, text))

    def _expand(self, match: re.Match[str]) -> str:
        """Replace the longest parameter name that follows a dollar sign, unless it is escaped."""
        text = match[1]
        if text is None:
            return "$"
        name = max(filter(text.startswith, self.parameters), key=len, default="")
        if not name:
            name = re.split(r"\W", text)[0]
            raise SceneError(f"${name} has no value; give -D {name}=... or an earlier <default>")
        self._unused.discard(name)
        self._expansion += len(self.parameters[name])
        if self._expansion > MAX_EXPANSION:
            raise SceneError(f"$parameters stand for more than {MAX_EXPANSION:,} characters")
        return self.parameters[name] + text.removeprefix(name)


def _read_xml(path: Path) -> Element:
    try:
        return ElementTree.fromstring(path.read_bytes())
    except DefusedXmlException:
        raise SceneError("XML entity declarations are not supported") from None
    except (ParseError, LookupError, ValueError) as error:  # The last two: unknown encodings.
        raise SceneError(f"is cut off or is not valid XML: {error}") from None


def _name(element: Element, file: _File, plugin: Plugin) -> str:
    name = element.get("name", "")
    if file.is_camel_case:
        name = re.sub(r"(?<=[a-z])[A-Z]+", lambda capitals: f"_{capitals[0].lower()}", name)
        if (plugin.type, name) == ("diffuse", "diffuse_reflectance"):
            name = "reflectance"
    return name


def _nest(child: Plugin, element: Element, file: _File, parent: Plugin) -> None:
    parent.roles[_name(element, file, parent)] = len(parent.children)
    parent.children.append(child)


def _add_property(element: Element, file: _File, plugin: Plugin) -> None:
    name = _name(element, file, plugin)
    if name in plugin:
        plugin.refuse(f'the property "{name}" is given twice')
    try:
        plugin.properties[name] = parse_property(element, partial(find, folders=file.folders))
    except SceneError as error:
        plugin.refuse(f"{name}: {error}" if name else str(error))
