"""A generator for each API. Importing a module registers those that it holds."""

from importlib import import_module
from pkgutil import iter_modules

from differential.case import GENERATORS

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")

__all__ = ["GENERATORS"]
