"""Where modules were installed: Terraform's `.terraform/modules/modules.json`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from trueup.config.addresses import ModulePath
from trueup.diagnostics import Error


class InstalledModule(NamedTuple):
    source: str
    version: str
    directory: str


def read_manifest(data_dir: str = ".terraform", base: str = "") -> dict[ModulePath, InstalledModule]:
    path = _path(data_dir)
    try:
        with open(os.path.join(base, path), "rb") as file:
            records = json.loads(file.read() or "{}").get("Modules") or []
        return {
            tuple(r["Key"].split(".")): InstalledModule(
                str(r["Source"]), str(r.get("Version", "")), str(r["Dir"])
            )
            for r in records
            if r["Key"]
        }
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Error(
            "Damaged module manifest",
            f'Cannot read {path} ({error}). Delete {os.path.dirname(path)} and run "trueup init".',
        ) from error


def write_manifest(modules: Mapping[ModulePath, InstalledModule], data_dir: str = ".terraform") -> None:
    records = [{"Key": "", "Source": "", "Dir": "."}]
    for key, module in sorted(modules.items()):
        version = {"Version": module.version} if module.version else {}
        records.append({"Key": ".".join(key), "Source": module.source, **version, "Dir": module.directory})
    path = _path(data_dir)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump({"Modules": records}, file, separators=(",", ":"))
    os.replace(f"{path}.new", path)


def _path(data_dir: str) -> str:
    return os.path.join(data_dir, "modules", "modules.json")
