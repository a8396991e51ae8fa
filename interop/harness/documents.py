"""Puts each view of the host's OpenAPI document through a validator."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from . import host, loopback
from .places import LOGS
from .world import World

AUDIENCES = ["agent", "approver", "operator", "auditor", "public"]


def faults() -> dict[str, list[str]]:
    """What is wrong with each view, while the upstream's tools are among the host's."""
    with TemporaryDirectory() as site:
        world = World(Path(site).resolve())
        with (
            loopback.serve(world.shop) as shop,
            host.running(world, shop, LOGS / "openapi-host.log") as lictor,
        ):
            paths = ["/v1/openapi.json", *(f"/v1/openapi.json?audience={one}" for one in AUDIENCES)]
            views = {path: lictor.fetch(path) for path in paths}
            views[f"{paths[1]}, with a token"] = lictor.fetch(paths[1], lictor.agent_token)
    return {name: _faults_in(view) for name, view in views.items()}


def _faults_in(view: Any) -> list[str]:
    errors = list(OpenAPIV31SpecValidator(view).iter_errors())
    # That validator does not look into request bodies, which is where the tools' schemas are.
    schemas = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    for operation in (one for methods in view["paths"].values() for one in methods.values()):
        for body in operation.get("requestBody", {}).get("content", {}).values():
            errors.extend(schemas.iter_errors(body["schema"]))
    return [error.message for error in errors]
