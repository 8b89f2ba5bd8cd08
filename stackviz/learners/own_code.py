"""Users' own classes and functions, pickled with their code.

A plain pickle holds only a class's name. A worker would look that up in whatever version of the module it imported
first, and two versions of one class would share their cached fits.
"""

import dis
import io
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle

MAX_BYTES = 20_000_000  # of a pickle with users' modules in it; it is sent with every fit
LIBRARIES = {"stackviz", "sklearn", "numpy", "scipy", "pandas"}  # even when they are installed from a checkout

_CachedFunction = type(cache(abs))
_registering = RLock()  # cloudpickle has one list of modules for the whole process


class NotPortableError(Exception):
    """The code cannot be copied to another process, so it has to run in this one."""


class Packed(NamedTuple):
    """A pickle, and the users' classes and functions that were copied into it."""

    content: bytes
    definitions: list[Any]


def pack(value: object) -> Packed:
    """Pickle a value with all of the user's code that it reaches, as that code is now in memory.

    The content loads as `(value, definitions)`.

    Raises:
        NotPortableError: If the code holds something like a lock or a very large global, is compiled, or imports
            one of the user's modules inside a function.
    """
    content = io.BytesIO()
    pickler = _CodePickler(content)
    with _registering:
        try:
            pickler.dump((value, pickler.definitions))  # the list is full by the time its turn comes
        except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
            raise NotPortableError(str(error)) from error
        finally:
            for module in pickler.modules:
                cloudpickle.unregister_pickle_by_value(module)
    if pickler.modules and content.tell() > MAX_BYTES:
        raise NotPortableError("It is too large to send with every fit.")
    return Packed(content.getvalue(), pickler.definitions)


def fingerprint(estimator: object) -> bytes:
    """Bytes that change with an estimator's settings and code. If those cannot be read, new ones every time."""
    try:
        return pack(estimator).content
    except NotPortableError:
        return uuid4().bytes


class _CodePickler(cloudpickle.Pickler):
    """Tells cloudpickle to copy each of the user's modules, just before it meets something from one."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: list[ModuleType] = []
        self.definitions: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._copy_if_own(value.__name__)
        elif isinstance(value, type | FunctionType):
            if self._copy_if_own(value.__module__):
                self.definitions.append(value)
        elif isinstance(value, _CachedFunction) and self._copy_if_own(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        elif isinstance(value, CodeType) and any(_imports_of_own_modules(value)):
            raise NotPortableError(f"{value.co_name} imports a module that a worker may hold in an older version.")
        return super().reducer_override(value)

    def _copy_if_own(self, module_name: str) -> bool:
        module = sys.modules.get(module_name)
        if module is None or module_name == "__main__":  # cloudpickle copies these unasked
            return True
        location = _location_of(module_name)
        if not _is_own(module_name, location):
            return False
        if str(location).endswith(tuple(EXTENSION_SUFFIXES)):
            raise NotPortableError(f"{module_name} is compiled.")
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.modules.append(module)
        return True


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


@cache
def _is_own(module_name: str, location: str | None) -> bool:
    """Whether a module is neither installed nor part of Python."""
    package = module_name.partition(".")[0]
    if location is None or package in LIBRARIES or package in sys.stdlib_module_names:
        return False
    return not {"site-packages", "dist-packages"} & set(Path(location).parts)


def _imports_of_own_modules(code: CodeType) -> Iterator[str]:
    """The user's modules that a function imports when it is called. A relative import counts as one."""
    level = None  # the interpreter loads this, then the names to import, before each import
    fromlist = None
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            package = instruction.argval.partition(".")[0]
            if level or _is_own(package, _location_of(package)):
                yield instruction.argval or "."
        if instruction.opname != "EXTENDED_ARG":
            level = fromlist
            fromlist = instruction.argval


def _location_of(module_name: str) -> str | None:
    """A module's file or, for a package without `__init__.py`, its folder."""
    if module := sys.modules.get(module_name):
        return getattr(module, "__file__", None) or next(iter(vars(module).get("__path__", ())), None)
    spec = find_spec(module_name)
    return spec.origin if spec and spec.has_location else None
