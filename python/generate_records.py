"""Writes cardhour/records.py from the Rust structs that results are serialized from.

Run it after changing one of those: `python python/generate_records.py`. It reads the source as rustfmt lays it out, and
needs no build. A test holds the file to this script, and another holds it to real results.
"""

import dataclasses
import keyword
import os
import re
import textwrap
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
TARGET = Path(__file__).parent / "cardhour" / "records.py"
WIDTH = 120

RESULTS = [
    "BacktestResult",
    "CardListing",
    "Comparison",
    "FitResult",
    "Invoice",
    "Listing",
    "Outline",
    "PackResult",
    "PlanResult",
    "PriceResult",
    "QuoteResult",
    "RunOutput",
    "ServingFit",
    "ShardResult",
    "SizeResult",
    "StudyResult",
    "Verdict",
]
KEYS = "dict[str, Any]"
PLAIN = {
    **dict.fromkeys(["f64", "Amount"], "float"),
    **dict.fromkeys(["u8", "u16", "u32", "u64", "usize", "i32", "i64"], "int"),
    **dict.fromkeys(["String", "str", "Date", "DateTime", "PathBuf"], "str"),
    # Keys that can be given back to a function stay dicts.
    **dict.fromkeys(["ScenarioFile", "TokensFile", "Block", "Table"], KEYS),
    "bool": "bool",
    "Value": "Any",
    "Estimate": "Estimate",
    "Difference": "Difference",
    "Warning": "Caution",
}
# `Result` has members of these names.
RESERVED = ["chart", "charts", "figure", "save", "table", "tables"]
HEADER = '''"""The typed attributes of results. They have the names and the nesting of the keys in `to_dict()`.

A name that Python or `Result` has a use for gains an underscore, as in `from_`.
"""

# Written by python/generate_records.py, from the Rust source. Do not edit it.

from __future__ import annotations

import builtins
from typing import Any, Literal

from ._record import Caution, Difference, Estimate, Record
'''

VISIBILITY = r"(?:pub(?:\([^)]*\))? )?"
ITEM = re.compile(
    rf"^(?P<indent> *)(?P<head>(?:(?:///|#\[).*\n(?P=indent))*){VISIBILITY}(?P<kind>struct|enum) (?P<name>\w+)"
    r"(?:<.*>)? \{\n(?P<body>(?s:.*?))^(?P=indent)\}",
    re.MULTILINE,
)
MEMBER = re.compile(
    rf"(?P<head>(?:^ *(?://|#\[).*\n)*)^ *{VISIBILITY}(?P<name>\w+)(?:: (?P<type>.*?))?(?: =\s[^\n]*)?(?P<end>,|\(.*\),| \{{)$",
    re.MULTILINE,
)
ALIAS = re.compile(rf"^{VISIBILITY}type (\w+) = (.*);$", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class Item:
    """A struct or an enum."""

    path: Path
    kind: str
    name: str
    head: str
    body: str

    def members(self) -> list[re.Match[str]]:
        return [member for member in MEMBER.finditer(self.body) if "#[serde(skip)]" not in member["head"]]

    def variants(self) -> list[str] | None:
        """An enum's values in JSON, unless some hold data."""
        if any(member["end"] != "," for member in self.members()):
            return None
        words = [re.findall("[A-Z][^A-Z]*", member["name"]) for member in self.members()]
        case = re.search(r'rename_all = "([\w-]+)"', self.head)
        if case is None:
            return ["".join(parts) for parts in words]
        joint = {"lowercase": "", "snake_case": "_", "kebab-case": "-"}[case[1]]
        return [joint.join(parts).lower() for parts in words]


def docstring(head: str) -> list[str]:
    text = " ".join(re.findall(r"^ */// ?(.*)", head.split("/// ```")[0], re.MULTILINE))
    text = re.sub(r"\[`(?:\w+::)*(\w+)`\]", r"`\1`", text).replace("\\", "\\\\").replace('"', "'")
    lines = textwrap.wrap(text, WIDTH - len('    """"""'))
    if len(lines) > 1:
        return [f'    """{lines[0]}', *(f"    {line}" for line in lines[1:]), '    """']
    return [f'    """{line}"""' for line in lines]


def split_type(rust: str) -> tuple[str, list[str]]:
    """A type's name and its arguments. An array counts as a `Vec`."""
    if array := re.fullmatch(r"\[(.*); \w+\]", rust):
        return "Vec", [array[1]]
    name, _, rest = rust.removeprefix("&'static ").partition("<")
    # Only a map has two arguments, and its key has none of its own.
    arguments = rest[:-1].split(", ", 1) if name.endswith("Map") else [rest[:-1]]
    return name.split("::")[-1], arguments if rest else []


class Generator:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.aliases: dict[tuple[Path, str], str] = {}
        for path in sorted(SOURCE.rglob("*.rs")):
            text = path.read_text(encoding="utf-8")
            self.aliases |= {(path, name): rust for name, rust in ALIAS.findall(text)}
            for found in ITEM.finditer(text):
                is_figures = found["indent"] != "" and "figures! {" in text
                if is_figures or "Serialize" in found["head"]:
                    self.items.append(Item(path, found["kind"], found["name"], found["head"], found["body"]))
        # Each class's name and text. A class comes after those that it inherits from.
        self.classes: dict[str, str] = {}

    def find(self, name: str, user: Path) -> Item:
        """Of several items of one name, the one nearest to the file that uses it, or else the one that it imports."""
        text = user.read_text(encoding="utf-8") if user.is_file() else ""
        imports = re.findall(rf"^use [^;]*\b{name}\b[^;]*;", text, re.MULTILINE)

        def nearness(item: Item) -> tuple[bool, int, int]:
            named = sum(f"{part}::" in "".join(imports) for part in item.path.relative_to(SOURCE).with_suffix("").parts)
            return item.path == user, named, len(Path(os.path.commonpath([item.path, user])).parts)

        found = [item for item in self.items if item.name == name]
        if not found:
            raise SystemExit(f"{user}: the type {name} is not known; add it to PLAIN in {__file__}")
        return max(found, key=nearness)

    def annotation(self, rust: str, user: Path, figure: str, *, may_be_absent: bool = False) -> str:
        """`figure` is the Rust type that `T` stands for."""
        name, arguments = split_type(figure if rust == "T" else self.aliases.get((user, rust), rust))
        if name == "Option":
            inner = self.annotation(arguments[0], user, figure)
            # An undefined estimate is NaN throughout.
            return inner if inner == "Any" or (inner == "Estimate" and not may_be_absent) else f"{inner} | None"
        if name == "Box":
            return self.annotation(arguments[0], user, figure)
        if name == "Vec":
            return KEYS if arguments == ["Override"] else f"list[{self.annotation(arguments[0], user, figure)}]"
        if name in ("IndexMap", "BTreeMap"):
            return f"dict[str, {self.annotation(arguments[1], user, figure)}]"
        if name in PLAIN:
            return PLAIN[name]
        item = self.find(name, user)
        if item.kind == "struct":
            return self.add_class(
                item, has_plain_figures=(figure if arguments == ["T"] else "".join(arguments)) == "f64"
            )
        variants = item.variants()
        literal = "Literal[" + ", ".join(f'"{variant}"' for variant in variants or []) + "]"
        return KEYS if variants is None else literal if len(literal) < WIDTH - 40 else "str"

    def class_name(self, item: Item) -> str:
        """Where structs share a name, each gains that of its module, as in `SizeTrial`."""
        is_shared = sum(other.name == item.name and other.kind == "struct" for other in self.items) > 1
        module = item.path.relative_to(SOURCE).with_suffix("").parts[1]
        return module.title().replace("_", "") + item.name if is_shared and item.name not in RESULTS else item.name

    def add_class(self, item: Item, *, has_plain_figures: bool = False) -> str:
        name = self.class_name(item) + ("Amounts" if has_plain_figures else "")
        if name in self.classes:
            return name
        self.classes[name] = ""
        figure = "f64" if has_plain_figures else "Option<Estimate>"
        bases: list[str] = []
        fields: list[tuple[str, str, str]] = []
        for member in item.members():
            head, rust = member["head"], member["type"]
            if "#[serde(flatten" not in head:
                may_be_absent = "Option::is_none" in head or "skip_serializing_none" in item.head
                fields.append(
                    (member["name"], self.annotation(rust, item.path, figure, may_be_absent=may_be_absent), head)
                )
            elif rust.startswith("IndexMap"):
                key, value = split_type(rust)[1]
                keys = self.find(key, item.path).variants() or []
                fields += [(key, self.annotation(value, item.path, figure), head) for key in keys]
            else:
                bases.append(self.annotation(rust, item.path, figure).removesuffix(" | None"))
        lines = [f"class {name}({', '.join(bases) or 'Record'}):", *docstring(item.head)]
        lines += [""] if docstring(item.head) and fields else []
        shadows_list = any(field == "list" for field, _, _ in fields)
        for field, annotation, head in fields:
            is_taken = keyword.iskeyword(field) or (item.name in RESULTS and field in RESERVED)
            annotation = annotation.replace("list[", "builtins.list[") if shadows_list else annotation
            lines += [f"    {field}{'_' if is_taken else ''}: {annotation}", *docstring(head)]
        del self.classes[name]
        self.classes[name] = "\n".join(lines)
        return name


def generate() -> str:
    generator = Generator()
    for name in RESULTS:
        generator.add_class(generator.find(name, SOURCE / "analysis"))
    text = "\n\n\n".join(generator.classes.values())
    header = HEADER if "builtins." in text else HEADER.replace("import builtins\n", "")
    return f"{header}\n\n{text}\n"


if __name__ == "__main__":
    TARGET.write_text(generate(), encoding="utf-8", newline="\n")
