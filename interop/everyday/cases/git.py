"""git over HTTPS, under the `git-read` and `git-push` presets."""

import json
import random

from ..desk import Desk
from ..forge import LFS, REPOSITORY, Forge, basic
from ..mock import Mock
from ..policy import WORKSPACE, credential, presets
from ..toolbox import outside
from ..verdict import expect, holds, same

COMMIT = "git add . && git commit -q --allow-empty -m Second"
PUSH = f"POST {REPOSITORY}/git-receive-pack"
# Past git's own buffer and the proxy's, so it is sent in chunks, after a probe.
LARGE = random.Random(1).randbytes(3 << 20)


def under_git_read_a_clone_works_and_a_push_is_refused(desk: Desk) -> None:
    forge, server, url = _forge(desk, "git-read")
    # With this many branches to ask for, git compresses its request.
    branches = "for n in $(seq 60); do git branch b$n $(git commit-tree -m $n main:); done"
    outside("sh", "-ec", branches, cwd=forge.repository)
    desk.shell(f"git clone {url} . && {COMMIT}").succeeded()
    same("the clone", (desk.workspace / "README").read_text(), "hello\n")
    holds("encodings", server.header("Content-Encoding"), "gzip")
    holds("what git says", desk.run("git", "push").failed(), "403")
    same("the forge's history", forge.subjects(), ["First"])
    same("pushes that arrived", [seen for seen in server.saw() if "receive-pack" in seen], [])
    journal = desk.journal()
    journal.completed(f"http:write {url}/git-upload-pack", "git-read/fetch")
    same("refusals", journal.refusals(), [(f"http:read {url}/info/refs", "permission_required")])


def under_git_push_a_large_push_works_and_another_repository_is_refused(desk: Desk) -> None:
    forge, server, url = _forge(desk, "git-read", "git-push")
    _clone_and_commit(desk, forge, url, LARGE)
    desk.run("git", "push").succeeded()
    same("the forge's history", forge.subjects(), ["Second", "First"])
    desk.run("git", "push", f"{server.url}/stranger/app.git", "main").failed()
    same("requests for another", [seen for seen in server.saw() if "stranger" in seen], [])
    desk.journal().completed(f"http:write {url}/git-receive-pack", "git-push/push")


def a_push_that_asks_is_approved_and_sent_again(desk: Desk) -> None:
    forge, server, url = _forge(desk, "git-read", "git-push", ask="git-push", wait="1s")
    _clone_and_commit(desk, forge, url, b"small")
    desk.run("git", "push").failed()
    same("pushes before the approval", server.saw().count(PUSH), 0)
    _approve(desk)
    desk.run("git", "push").succeeded()
    _check_one_approved_push(desk, forge, server)


def a_push_that_asks_goes_on_when_it_is_approved_in_time(desk: Desk) -> None:
    forge, server, url = _forge(desk, "git-read", "git-push", ask="git-push", wait="2m")
    _clone_and_commit(desk, forge, url, b"small")
    push = desk.start_confined("git", "push")
    push.until("the push reached the forge", server.saw)
    push.until("the push asked", lambda: _waiting(desk))
    same("pushes before the approval", server.saw().count(PUSH), 0)
    _approve(desk)
    push.wait().succeeded()
    _check_one_approved_push(desk, forge, server)


def a_placeholder_in_the_remote_signs_in_only_at_the_bound_forge(desk: Desk) -> None:
    desk.needs("git")
    forge = Forge(desk.folder / "forge", basic("me", desk.secret))
    bound, other = desk.mock(forge), desk.mock(forge)
    included = presets("git-read", urls=[bound.url, other.url])
    desk.configure(WORKSPACE, credential(bound.url), settings=included)
    remotes = [mock.url.replace("//", "//me:$API_KEY@") + REPOSITORY for mock in [bound, other]]
    desk.shell(f"git clone {remotes[0]} first").succeeded()
    same("the clone", (desk.workspace / "first/README").read_text(), "hello\n")
    expect(desk.secret not in (desk.workspace / "first/.git/config").read_text(), "git has it")
    desk.shell(f"git clone {remotes[1]} second").failed()
    sent = set(other.header("Authorization")) - {None}
    same("the other forge", sent, {basic("me", "lictor-placeholder-api")})
    desk.journal().completed(f"http:write {bound.url}{REPOSITORY}/git-upload-pack")


def lfs_files_go_up_under_git_push_and_only_down_under_git_read(desk: Desk) -> None:
    desk.needs("git-lfs")
    forge, server, url = _forge(desk, "git-read", "git-push")
    (desk.workspace / "large").write_bytes(LARGE)
    track = "git lfs install --local && git lfs track '*.bin' && mv ../large large.bin"
    desk.shell(f"git clone {url} up && cd up && {track} && {COMMIT} && git push").succeeded()
    expect(list(forge.large_files.values()) == [LARGE], "the forge does not have the file")

    desk.configure(WORKSPACE, settings=presets("git-read", urls=[server.url]))
    desk.shell(f"git lfs install --skip-repo && git clone {url} down").succeeded()
    expect((desk.workspace / "down/large.bin").read_bytes() == LARGE, "the file did not come down")
    journal, file = desk.journal(), f"{server.url}{LFS}/objects/{next(iter(forge.large_files))}"
    journal.completed(f"http:write {file}", "git-push/lfs-files")
    journal.completed(f"http:read {file}", "git-read/lfs-files")
    same("refusals", journal.refusals(), [])
    desk.shell("cd down && git lfs push --all origin main").failed()
    same("uploads", sum(seen.startswith("PUT") for seen in server.saw()), 1)
    refusal = (f"http:write {server.url}{LFS}/objects/batch", "permission_required")
    holds("refusals", desk.journal().refusals(), refusal)


def _forge(desk: Desk, *names: str, ask: str = "", wait: str = "25s") -> tuple[Forge, Mock, str]:
    desk.needs("git")
    forge = Forge(desk.folder / "forge")
    # git-lfs, like most Go programs, never sends `localhost` itself to a proxy.
    server = desk.mock(forge, "forge.localhost")
    included = presets(*names, urls=[f"{server.url}/acme/app"], ask=ask)
    desk.configure(WORKSPACE, settings=f'{included}proxy.approval_wait = "{wait}"')
    return forge, server, server.url + REPOSITORY


def _clone_and_commit(desk: Desk, forge: Forge, url: str, content: bytes) -> None:
    outside("git", "clone", forge.repository, desk.workspace)
    (desk.workspace / "data").write_bytes(content)
    outside("sh", "-ec", f"git remote set-url origin {url} && {COMMIT}", cwd=desk.workspace)


def _waiting(desk: Desk) -> list[str]:
    listed = json.loads(desk.lictor("approvals", "--json").succeeded())
    return [call["call_id"] for call in listed["approvals"]]


def _approve(desk: Desk) -> None:
    waiting = _waiting(desk)
    same("calls that wait", len(waiting), 1)
    desk.lictor("approvals", "approve", waiting[0], "--as", "ops").succeeded()


def _check_one_approved_push(desk: Desk, forge: Forge, server: Mock) -> None:
    same("the forge's history", forge.subjects(), ["Second", "First"])
    same("pushes", server.saw().count(PUSH), 1)
    journal = desk.journal()
    push = journal.completed(f"http:write {server.url}{REPOSITORY}/git-receive-pack")
    same("who approved", push.approved_by, ["ops"])
    same("prompts", sum(call.kinds.count("parked") for call in journal.calls), 1)
