"""A copy of a configuration to try things in. It holds no state, and no link to what it was made from."""

import os
import re
import shutil
from pathlib import Path

# A relative path in a string, up to its end or its first interpolation.
_PATH = re.compile(r'"(?:\$\{path\.(?:module|root|cwd)\}/|(?=\.\.?[/"]))([^"$\n]*)(\$?)')
_UNWANTED = frozenset({".git", ".terraform", ".venv", "node_modules"})


def copy_configuration(directory: Path, data_dir: str, root: Path) -> tuple[Path, Path]:
    """Copies the folder, and what its files name by a relative path, each to its own path under `root`.

    Of its data folder, only the modules and providers are taken. It gives the copies of both folders.
    """
    directory = directory.resolve()
    data = Path(os.path.normpath(directory / data_dir))
    copier = _Copier(directory, data, root)
    copier.copy(directory)
    copier.copy(data / "modules")
    # A provider can be a gigabyte. `init` replaces such a link, and never writes through it.
    for package in data.glob("providers/*/*/*/*/*/"):
        if not (link := copier.place(package)).exists():
            link.symlink_to(package.resolve())
    return copier.place(directory), copier.place(data)


class _Copier:
    def __init__(self, directory: Path, data: Path, root: Path) -> None:
        self.directory, self._data = directory, data
        self._root = root.resolve()
        self._done: set[Path] = set()

    def place(self, path: Path) -> Path:
        target = self._root / path.relative_to(path.anchor)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def copy(self, path: Path) -> None:
        real = Path(os.path.realpath(path))
        if path in self._done or ".tfstate" in path.name + "/" + real.name or real == self._root:
            return
        self._done.add(path)
        if path.is_file():
            shutil.copyfile(path, target := self.place(path))
            target.chmod(path.stat().st_mode & 0o777 | 0o600)
            if _is_configuration(path):
                self._follow(path)
        elif path.is_dir() and not any(parent.resolve() == real for parent in path.parents):
            self.place(path).mkdir(exist_ok=True)
            # A folder above is a module, as in `source = "../.."`. It may hold a great deal besides.
            is_above = real in self.directory.parents
            for child in sorted(path.iterdir()):
                is_wanted = child.name not in _UNWANTED and child != self._data
                if is_wanted and (not is_above or _is_configuration(child)):
                    self.copy(child)

    def _follow(self, file: Path) -> None:
        for relative, is_cut_short in _PATH.findall(file.read_text("utf-8", "replace")):
            relative = os.path.dirname(relative) if is_cut_short else relative
            # A module's source starts from the module, and a function's argument from the root.
            for base in (file.parent, self.directory):
                if os.path.exists(path := os.path.normpath(base / relative)):
                    self.copy(Path(path))


def _is_configuration(path: Path) -> bool:
    return path.name.endswith((".tf", ".tf.json"))
