"""The former names of moved modules, until the last import of them is rewritten."""

import logging
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any

_PACKAGES = {"errors": "", "console": "", "layout": "project."}
_PACKAGES |= dict.fromkeys(("files", "hashing", "results", "result_kinds"), "storage.")
_PACKAGES |= dict.fromkeys(("compiled", "threads", "sharing", "device"), "compute.")


class _Moved:
    def find_spec(self, name: str, *_: Any) -> Any:
        package, _dot, module = name.rpartition(".")
        return ModuleSpec(name, self) if package == __name__ and module in _PACKAGES else None  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name = module.__name__.rpartition(".")[2]
        for source in ("types", _PACKAGES[name] + name):
            vars(module).update({k: v for k, v in vars(import_module(f"alphaloom.{source}")).items() if k[0] != "_"})
        module.say = logging.getLogger("alphaloom").warning
        module.silence = logging.disable


sys.meta_path.insert(0, _Moved())
