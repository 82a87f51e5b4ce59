"""The methods and scalings that a run knows: ours, and those of the user."""

from collections.abc import Callable, Iterable
from pathlib import Path

from derivbench.config.errors import InputError
from derivbench.io import fingerprint, user_code
from derivbench.methods import registry
from derivbench.search import scalings


class Extensions:
    def __init__(self, modules: Iterable[str] = (), functions: Iterable[Callable] = ()) -> None:
        """`modules` are files or module names. `functions` are marked as methods or scalings."""
        loaded = [user_code.load(name) for name in dict.fromkeys(modules)]
        for name, module, _ in loaded:
            if not any(registry.defined_in(module)) and not any(scalings.defined_in(module)):
                raise InputError(f"modules: {name} marks no function with @method or @scaling")
        self._loaded = {one.module.__name__: one for one in loaded}
        imported = [one.module for one in self._loaded.values()]
        functions = list(functions)
        scaling_functions = [f for f in functions if hasattr(f, "derivbench_scaling")]
        method_functions = [f for f in functions if f not in scaling_functions]
        self.methods = registry.Registry(imported, method_functions)
        self.scalings = scalings.Scalings(imported, scaling_functions)

    def user_modules(self, modules: Iterable[str]) -> list[str]:
        """Those of the modules that are the user's, as the user named them."""
        return [self._loaded[name].name for name in dict.fromkeys(modules) if name in self._loaded]

    def user_files(self, modules: Iterable[str]) -> list[Path]:
        loaded = [self._loaded[name] for name in modules if name in self._loaded]
        return list(dict.fromkeys(file for one in loaded for file in one.files))

    def our_code(self, modules: Iterable[str]) -> str:
        """The hash of those of the modules that are ours, and of ours that the others import."""
        modules = list(modules)
        ours = [name for name in modules if name.startswith("derivbench.")]
        sources = [file for file in self.user_files(modules) if file.suffix == ".py"]
        imported = fingerprint.imported_by("\n".join(file.read_text("latin-1") for file in sources))
        return fingerprint.of_code(*(name.removeprefix("derivbench.") for name in ours), *imported)
