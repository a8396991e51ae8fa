"""Every public function of these modules is a case, and its name states the right outcome."""

import inspect
from collections.abc import Callable

from ..desk import Desk
from . import clients, commands, git, packages, sandbox, streams

CASES: dict[str, Callable[[Desk], None]] = {
    f"{module.__name__.rpartition('.')[2]}: {name.replace('_', ' ')}": function
    for module in [commands, sandbox, clients, git, packages, streams]
    for name, function in vars(module).items()
    if inspect.isfunction(function) and function.__module__ == module.__name__ and name[0] != "_"
}
