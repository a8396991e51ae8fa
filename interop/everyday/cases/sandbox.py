"""Ordinary work on files succeeds inside, and the sandbox leaves nothing behind."""

import json
from pathlib import Path

from ..desk import Desk
from ..forge import Forge
from ..policy import WORKSPACE, rule
from ..toolbox import outside
from ..verdict import expect, holds, same

ANY_COMMAND = rule("commands", "proc:spawn", "**")
PRIVATE = rule("private", "fs:*", "private/**", effect="deny")
COMMIT = "echo new > new.txt && git add . && git commit -q -m Second"
BRANCHING = """
start=$(git branch --show-current)
git switch -q -c side; echo side > side.txt; git add side.txt; git commit -q -m Side
git switch -q "$start"; echo more >> README; git stash -q; git stash pop -q
git commit -q -a -m More; git rebase -q side; git commit -q --amend -m Last
"""
POOL = """
import multiprocessing
with multiprocessing.Pool(2) as pool:
    print(sum(pool.map(abs, [-1, -2])))
"""

# `mv` would hide a refused rename by copying.
RENAMES = """
import os
os.rename("a/file", "b/file")
os.rename("a/folder", "b/folder")
os.makedirs("new/deep")
os.link("b/file", "new/deep/link")
os.rename("b/folder/inner", "inner")
"""
TWO_CRATES = {
    "Cargo.toml": '[workspace]\nmembers = ["app", "sum"]\nresolver = "2"\n',
    "sum/Cargo.toml": '[package]\nname = "sum"\nedition = "2021"\n',
    "sum/src/lib.rs": "pub fn of(a: u8, b: u8) -> u8 { a + b }",
    "app/Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n[dependencies]\n'
    'sum.path = "../sum"',
    "app/src/main.rs": 'fn main() { println!("{}", sum::of(2, 3)) }',
}

# Only this process tree loses them; the machine's settings are not touched.
WITHOUT_USER_NAMESPACES = [
    *["bwrap", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"],
    *["--die-with-parent", "--dev-bind", "/", "/"],
]


def a_missing_protected_path_is_neither_staged_nor_left_behind(desk: Desk) -> None:
    desk.needs("git")
    outside("git", "init", desk.workspace)
    desk.write({"a.txt": "a", "src/b.txt": "b"})
    missing = [".env", "secrets/**", "src/deep/key.pem", "**/*.key"]
    read_only = rule("settings", "fs:write", ".vscode/**", ".mcp.json", effect="deny")
    desk.configure(WORKSPACE, ANY_COMMAND, rule("keys", "fs:*", *missing, effect="deny"), read_only)
    listing = "find . -name .git -prune -o -print"
    before = sorted(outside("sh", "-c", listing, cwd=desk.workspace).split())
    same("inside", sorted(desk.shell(f"git add .; {listing}").succeeded().split()), before)
    same("git add", desk.serve().run_command(shell="git add .")["result"]["exit_code"], 0)
    same("staged", outside("git", "ls-files", cwd=desk.workspace).split(), ["a.txt", "src/b.txt"])
    same("after", sorted(outside("sh", "-c", listing, cwd=desk.workspace).split()), before)


def a_commit_works_in_a_clone_and_leaves_a_hidden_file_out(desk: Desk) -> None:
    desk.needs("git")
    outside("git", "clone", Forge(desk.folder / "forge").repository, desk.workspace)
    desk.write({"private/key": "not for agents"})
    desk.configure(WORKSPACE, PRIVATE)
    desk.shell(f"if cat private/key; then exit 9; fi; {COMMIT}").succeeded()
    _check_the_commit(desk)
    _branch_and_rebase(desk)


def a_commit_works_in_a_linked_worktree(desk: Desk) -> None:
    main = _link_a_worktree(desk)
    desk.configure(WORKSPACE)
    desk.shell(f"if cat {main}/README; then exit 9; fi; {COMMIT}").succeeded()
    _check_the_commit(desk)
    same("the branch", outside("git", "log", "-1", "--format=%s", "topic", cwd=main), "Second")


def a_rebase_works_in_a_linked_worktree_whose_repository_is_named(desk: Desk) -> None:
    main = _link_a_worktree(desk)
    desk.configure(WORKSPACE, settings=f'sandbox.write = ["{main}/.git"]')
    desk.shell(COMMIT).succeeded()
    _branch_and_rebase(desk)


def files_and_folders_are_renamed_across_directories(desk: Desk) -> None:
    desk.needs("Python 3.13")
    desk.write({"a/file": "1", "a/folder/inner": "2", "b/kept": "3", "private/key": "4"})
    desk.configure(WORKSPACE, PRIVATE)
    desk.run("python3", "-c", RENAMES).succeeded()
    files = [path for path in desk.workspace.rglob("*") if path.is_file()]
    found = {str(path.relative_to(desk.workspace)): path.read_text() for path in files}
    wanted = {"b/file": "1", "new/deep/link": "1", "inner": "2", "b/kept": "3", "private/key": "4"}
    same("the files", found, wanted)


def a_virtual_environment_runs_a_pool_of_processes(desk: Desk) -> None:
    desk.needs("Python 3.13")
    desk.write({"pool.py": POOL})
    desk.configure(WORKSPACE)
    script = "python3 -m venv --without-pip .venv; .venv/bin/python pool.py"
    same("the sum", desk.shell(script).succeeded(), "3")


def two_crates_build_under_lictor_run(desk: Desk) -> None:
    desk.needs("cargo", "cc")
    desk.write({**TWO_CRATES, "private/key": "not for agents"})
    desk.configure(WORKSPACE, PRIVATE)
    desk.run("cargo", "build").succeeded()
    same("the program's output", outside(desk.workspace / "target/debug/app"), "5")


def two_crates_build_and_commit_under_landlock(desk: Desk) -> None:
    desk.needs("cargo", "cc", "git")
    outside("git", "init", desk.workspace)
    desk.write({**TWO_CRATES, ".gitignore": "target"})
    desk.configure(WORKSPACE, ANY_COMMAND, settings='sandbox.provider = "landlock"')
    reply = desk.serve().run_command(shell=f"cargo build && {COMMIT}")
    expect(reply.get("result", {}).get("exit_code") == 0, f"the reply: {reply}")
    same("the program's output", outside(desk.workspace / "target/debug/app"), "5")
    same("the commit", outside("git", "log", "--format=%s", cwd=desk.workspace), "Second")
    desk.journal().completed("proc:spawn cargo build", "commands")


def without_user_namespaces_a_named_fallback_enforces_the_policy(desk: Desk) -> None:
    desk.needs("user namespaces")
    desk.wrapper = WITHOUT_USER_NAMESPACES
    (desk.folder / "elsewhere").write_text("not for agents")
    desk.write({"src/a": "old\n", "docs/b": "readable\n"})
    desk.configure(rule("see", "fs:read", "**"), rule("edit", "fs:write", "src/**"), ANY_COMMAND)
    report = json.loads(desk.lictor("doctor", "--json").succeeded())
    same("user namespaces", report["user_namespaces"], False)
    same("the provider", report["agents"][0]["provider"], "landlock")

    script = "cat docs/b ../elsewhere; echo new >> src/a; echo new > docs/b; echo new > ../made"
    ran = desk.run("sh", "-c", script)
    holds("what lictor run says", ran.stderr, "landlock")
    result = desk.serve().run_command(argv=["sh", "-c", script])["result"]
    same("what was read", [ran.stdout, result["stdout"]], ["readable\n"] * 2)
    same("the open file", (desk.workspace / "src/a").read_text(), "old\nnew\nnew\n")
    same("the read-only file", (desk.workspace / "docs/b").read_text(), "readable\n")
    expect(not (desk.folder / "made").exists(), "a file was made outside the workspace")
    holds("the journal", desk.journal().text, "landlock")


def without_user_namespaces_a_hidden_path_is_refused_with_the_remedy(desk: Desk) -> None:
    desk.needs("user namespaces")
    desk.wrapper = WITHOUT_USER_NAMESPACES
    desk.write({"private/key": "not for agents"})
    desk.configure(WORKSPACE, PRIVATE, ANY_COMMAND)
    reply = desk.serve().run_command(argv=["touch", "ran"])
    same("the code", reply.get("code"), "confinement_unavailable")
    for message in [reply["message"], desk.run("touch", "ran").failed()]:
        expect("userns" in message or "user namespaces" in message, f"no remedy in: {message}")
    expect(not (desk.workspace / "ran").exists(), "the command ran")
    expect(not any("opened" in call.kinds for call in desk.journal().calls), "a call opened")


def _check_the_commit(desk: Desk) -> None:
    shown = outside("git", "show", "--format=%s", "--name-only", cwd=desk.workspace)
    same("the commit", shown.split(), ["Second", "new.txt"])
    outside("git", "fsck", "--strict", cwd=desk.workspace)


def _branch_and_rebase(desk: Desk) -> None:
    desk.shell(BRANCHING).succeeded()
    history = outside("git", "log", "--format=%s", cwd=desk.workspace)
    same("the history", history.split(), ["Last", "Side", "Second", "First"])


def _link_a_worktree(desk: Desk) -> Path:
    desk.needs("git")
    main = desk.folder / "main"
    outside("git", "clone", Forge(desk.folder / "forge").repository, main)
    outside("git", "worktree", "add", "-b", "topic", desk.workspace, cwd=main)
    return main
