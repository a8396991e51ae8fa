"""Pieces of configuration."""

import json
from collections.abc import Sequence

PRIVATE_NETWORK = "private_network = true"


def rule(name: str, action: str, *resources: str, effect: str = "allow", more: str = "") -> str:
    head = f'[[rules]]\nid = "{name}"\neffect = "{effect}"\nactions = ["{action}"]\n'
    return f"{head}resources = {json.dumps(resources)}\n{more}\n"


def presets(*names: str, urls: Sequence[str], ask: str = "") -> str:
    """The presets in their mirror form."""
    where = f"urls = {json.dumps(urls)}, {PRIVATE_NETWORK}"
    effects = {name: "ask" if name == ask else "allow" for name in names}
    entries = [f'{{ preset = "{name}", effect = "{effects[name]}", {where} }}' for name in names]
    return f"policy.include = [{', '.join(entries)}]\n"


def credential(url: str, more: str = "") -> str:
    """Binds the desk's secret, whose placeholder is then in `API_KEY`."""
    return f'[credentials.api]\nsecret = {{ env = "API_KEY" }}\nfor = ["{url}/**"]\n{more}\n'


WORKSPACE = rule("workspace", "fs:*", "**")
