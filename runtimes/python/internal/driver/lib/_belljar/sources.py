"""Imports tools' modules from memory, as one package."""

import importlib
import io
import linecache
import re
import sys
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from types import ModuleType

FOLDER = "/tools/"

# Such files are imported only if they have a tool in them.
_NOT_TOOLS = re.compile(r"(^|/)(tests?/|(test_\w*|\w*_test|__main__|conftest|setup)\.py$)")
_DECORATOR = re.compile(rb"@(belljar\.)?tool\b")


class Package:
    """A finder and loader. Its modules import each other relatively, by the package's name, or as top-level ones."""

    def __init__(self, name: str, files: dict[str, bytes]) -> None:
        self.name = f"{name}_" if name in sys.stdlib_module_names or name in sys.modules else name
        self.files = files
        self.paths: dict[str, str | None] = {self.name: None}  # by module; None for a folder without __init__.py
        for path in sorted(files):
            parts = [self.name, *path.removesuffix(".py").replace(".", "_").split("/")]
            for end in range(1, len(parts)):
                self.paths.setdefault(".".join(parts[:end]), None)
            self.paths[".".join(parts).removesuffix(".__init__")] = path

    def import_all(self) -> None:
        sys.meta_path.append(self)
        for name, path in self.paths.items():
            if path and (not _NOT_TOOLS.search(path) or _DECORATOR.search(self.files[path]) or len(self.files) == 1):
                importlib.import_module(name)

    def find_spec(self, name: str, *_search: object) -> ModuleSpec | None:
        if name not in self.paths and f"{self.name}.{name}" not in self.paths:
            return None
        path = self.paths.get(name)
        return ModuleSpec(name, self, is_package=path is None or path.endswith("__init__.py"))  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ not in self.paths:
            sys.modules[module.__name__] = importlib.import_module(f"{self.name}.{module.__name__}")
        elif path := self.paths[module.__name__]:
            data, filename = self.files[path], FOLDER + path
            text = data.decode("utf-16") if data.startswith((b"\xff\xfe", b"\xfe\xff")) else decode_source(data)
            linecache.cache[filename] = (len(text), None, io.StringIO(text, None).readlines(), filename)
            module.__file__ = filename
            exec(compile(text, filename, "exec", dont_inherit=True), vars(module))
