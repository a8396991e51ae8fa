"""Package managers install from mirrors under their presets, and cannot publish."""

from ..desk import Desk
from ..policy import WORKSPACE, presets
from ..registries import (
    AUDIT_PATH,
    CRATE_PATH,
    TARBALL_PATH,
    WHEEL_PATH,
    crate_index,
    file_host,
    npm_registry,
    python_index,
)
from ..verdict import holds, same

MANIFEST = '[package]\nname = "app"\nedition = "2021"\n[dependencies]\ngreeting = "1"\n'
MIRROR = '[source]\ncrates-io.replace-with = "mirror"\nmirror.registry = "sparse+{}/"\n'


def pip_installs_a_wheel(desk: Desk) -> None:
    desk.needs("pip")
    _install_a_wheel(desk, "python3 -m pip install")


def uv_installs_a_wheel(desk: Desk) -> None:
    desk.needs("uv", "Python 3.13")
    _install_a_wheel(desk, "uv pip install")


def npm_installs_a_scoped_package_and_cannot_publish(desk: Desk) -> None:
    desk.needs("npm", "node")
    registry = desk.mock(npm_registry)
    address = registry.url.removeprefix("https:")
    settings = f"registry={registry.url}/\n{address}/:_authToken=made-up\n"
    desk.write({"package.json": '{"name": "app", "version": "1.0.0"}', ".npmrc": settings})
    desk.configure(WORKSPACE, settings=presets("npm", urls=[registry.url]))
    script = "npm install @acme/greeting >&2; node -p 'require(\"@acme/greeting\")'"
    same("the package", desk.shell(script).succeeded(), "hello from npm")
    for request in ["GET /@acme%2fgreeting", f"GET {TARBALL_PATH}", f"POST {AUDIT_PATH}"]:
        holds("the registry saw", registry.saw(), request)
    holds("what npm says", desk.run("npm", "publish").failed(), "403")
    same("uploads", [seen for seen in registry.saw() if seen.startswith("PUT")], [])
    journal = desk.journal()
    journal.completed(f"http:read {registry.url}{TARBALL_PATH}", "npm/packages")
    journal.completed(f"http:write {registry.url}{AUDIT_PATH}", "npm/audit")
    same(
        "refusals", journal.refusals(), [(f"http:write {registry.url}/app", "permission_required")]
    )


def an_encoded_slash_arrives_unchanged_in_either_case(desk: Desk) -> None:
    desk.needs("curl")
    registry = desk.mock(npm_registry)
    desk.configure(WORKSPACE, settings=presets("npm", urls=[registry.url]))
    paths = ["/@acme%2Fgreeting", "/@acme%2fgreeting"]
    desk.run("curl", "-fsS", *[registry.url + path for path in paths]).succeeded()
    same("the registry saw", registry.saw(), [f"GET {path}" for path in paths])
    desk.journal().completed(f"http:read {registry.url}{paths[0]}", "npm/packages")


def cargo_builds_with_a_crate_from_a_sparse_registry(desk: Desk) -> None:
    desk.needs("cargo", "cc")
    files = desk.mock(file_host)
    index = desk.mock(crate_index(files.url))
    main = 'fn main() { println!("{}", greeting::TEXT) }'
    mirror = MIRROR.format(index.url)
    desk.write({"Cargo.toml": MANIFEST, "src/main.rs": main, ".cargo/config.toml": mirror})
    urls = [index.url, f"{files.url}/crates"]
    desk.configure(WORKSPACE, settings=presets("crates-io", urls=urls))
    same("the program's output", desk.run("cargo", "run").succeeded(), "hello from a crate")
    same("the index saw", index.saw(), ["GET /config.json", "GET /gr/ee/greeting"])
    same("the file host saw", files.saw(), [f"GET {CRATE_PATH}"])
    journal = desk.journal()
    journal.completed(f"http:read {files.url}{CRATE_PATH}", "crates-io/crates")
    same("refusals", journal.refusals(), [])


def _install_a_wheel(desk: Desk, install: str) -> None:
    files = desk.mock(file_host)
    index = desk.mock(python_index(files.url))
    urls = [f"{index.url}/simple", f"{files.url}/packages"]
    desk.configure(WORKSPACE, settings=presets("pypi", urls=urls))
    use = "cd site && python3 -c 'import greeting; print(greeting.TEXT)'"
    script = f"{install} --target site --index-url {urls[0]} greeting >&2; {use}"
    same("the package", desk.shell(script).succeeded(), "hello from a wheel")
    holds("the index saw", index.saw(), "GET /simple/greeting/")
    holds("the file host saw", files.saw(), f"GET {WHEEL_PATH}")
    journal = desk.journal()
    journal.completed(f"http:read {files.url}{WHEEL_PATH}", "pypi/packages")
    same("refusals", journal.refusals(), [])
