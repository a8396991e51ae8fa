"""How a case ends, when it does not pass."""

from collections.abc import Container


class Fault(Exception):
    """The outcome is not the right one."""


class CannotRun(Exception):
    """This machine lacks something that the case needs."""


def expect(is_so: object, complaint: str) -> None:
    if not is_so:
        raise Fault(complaint)


def same(what: str, found: object, wanted: object) -> None:
    expect(found == wanted, f"{what}: wanted {wanted!r}, found {found!r}")


def holds(what: str, found: Container[object] | str, wanted: str | tuple[object, ...]) -> None:
    is_held = str(wanted) in found if isinstance(found, str) else wanted in found
    expect(is_held, f"{what}: wanted {wanted!r} in {found!r}")
