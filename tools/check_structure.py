#!/usr/bin/env python3
"""Checks the rules of docs/architecture.md that the compiler does not: check_structure.py [SRC].

- No files import each other in a circle. A name that comes through a re-export counts as the file that defines it.
- A module uses only those before it in LAYERS.
- No string outside cli names a command-line flag.

Unit tests are exempt. The source is read with regular expressions, which is sound for code that rustfmt has laid out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = "limits proto model error host token decode code input read analysis sink pipeline cli".split()
# This file's strings are arguments for llvm-objdump, not advice to a user.
MAY_NAME_FLAGS = {"code/disassembly.rs"}

STRING = r"""r(?P<fence>\#*)".*?"(?P=fence)|"(?:\\.|[^"\\])*\""""
NOT_CODE = re.compile(rf"""//[^\n]*|'(?:\\.|[^'\\])'|(?P<string>{STRING})""", re.DOTALL)
UNIT_TESTS = re.compile(r"^#\[cfg\(test\)\]\n(?:[^\n]*;\n|.*?^}\n)", re.DOTALL | re.MULTILINE)
VISIBILITY = r"(?:pub(?:\([^)]*\))? )?"
MODULE = re.compile(rf"^{VISIBILITY}mod (\w+);", re.MULTILINE)
USE = re.compile(rf"^( *)({VISIBILITY})use ([^;]+);", re.MULTILINE)
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


@dataclass(eq=False)
class Module:
    name: str
    parent: "Module | None"
    strings: list[str]
    children: dict[str, "Module"] = field(default_factory=dict)
    # The paths that `use` brings into scope, by their last name. Those that end in a star are in `globs`.
    imports: dict[str, list[str]] = field(default_factory=dict)
    globs: list[list[str]] = field(default_factory=list)
    # Every path that the file mentions, other than to re-export it.
    mentioned: list[list[str]] = field(default_factory=list)


def leaves(tree: str) -> Iterator[list[str]]:
    """The paths of a `use` tree such as `a::{b, c::{d, e}}`."""
    prefixes: list[list[str]] = [[]]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", tree):
        path = prefixes[-1] + [name for name in re.sub(r" as \w+", "", text).strip().split("::") if name]
        if mark == "{":
            prefixes.append(path)
        elif text.strip():
            yield path[:-1] if path[-1] == "self" else path
        if mark == "}":
            prefixes.pop()


def load(file: Path, src: Path, parent: Module | None) -> Iterator[Module]:
    """The module in `file`, followed by all below it."""
    text = UNIT_TESTS.sub("", file.read_text())
    strings = [found["string"] for found in NOT_CODE.finditer(text) if found["string"]]
    module = Module(file.relative_to(src).as_posix(), parent, strings)
    code = NOT_CODE.sub("", text)
    for indentation, visibility, tree in USE.findall(code):
        for path in leaves(tree):
            if path[-1] == "*":
                module.globs.append(path[:-1])
            elif not indentation:
                module.imports[path[-1]] = path
            if not visibility:
                module.mentioned.append([name for name in path if name != "*"])
    module.mentioned += [path.split("::") for path in PATH.findall(USE.sub("", code))]
    yield module

    folder = file.parent if file.stem in ("mod", "lib") else file.with_suffix("")
    for name in MODULE.findall(code):
        child_file = folder / f"{name}.rs"
        below = list(load(child_file if child_file.exists() else folder / name / "mod.rs", src, module))
        module.children[name] = below[0]
        yield from below


def resolve(module: Module, path: list[str]) -> Module:
    """The module that defines what `path` names in `module`. For another crate's item, that is `module` itself."""
    if not path:
        return module
    first, rest = path[0], path[1:]
    if first in ("crate", "super") and module.parent:
        return resolve(module.parent, path if first == "crate" else rest)
    if first in ("crate", "self"):
        return resolve(module, rest)
    # A function may have the name of the module that it is re-exported from.
    if first in module.children and (rest or first not in module.imports):
        return resolve(module.children[first], rest)
    if first in module.imports and module.imports[first] != [first]:
        imported = module.imports[first]
        if imported[0] != first or first in module.children:
            return resolve(module, imported + rest)
    for glob in module.globs:
        if glob[0] in module.children and first in resolve(module, glob).imports:
            return resolve(module, glob + path)
    return module


def uses(module: Module) -> set[Module]:
    return {resolve(module, path) for path in module.mentioned} - {module}


def circles(graph: dict[Module, set[Module]]) -> Iterator[str]:
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle: list[Module] = error.args[1][::-1]
            yield "a circle: " + " -> ".join(module.name for module in circle)
            graph[circle[0]].remove(circle[1])


def layer(module: Module) -> int:
    top = module.name.split("/")[0].removesuffix(".rs")
    return LAYERS.index(top) if top in LAYERS else len(LAYERS)


def problems(src: Path) -> Iterator[str]:
    # A path can lead to any module, so all are loaded first.
    modules = list(load(src / "lib.rs", src, None))
    graph = {module: uses(module) for module in modules}
    for module in graph:
        for used in sorted(graph[module], key=lambda used: used.name):
            if layer(used) > layer(module):
                yield f"{module.name} uses {used.name}, which is in a later layer"
        if module.name not in MAY_NAME_FLAGS and not module.name.startswith("cli/"):
            for flag in FLAG.findall(" ".join(module.strings)):
                yield f"{module.name} names the flag {flag}"
    yield from circles(graph)


def main() -> int:
    src = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    found = list(problems(src))
    print("\n".join(found) if found else "no circles, no use of a later layer, no flags in the library")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
