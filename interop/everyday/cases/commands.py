"""Shell lines are judged command by command, and no process outlives its command."""

import fcntl

from ..desk import Desk
from ..policy import WORKSPACE, rule
from ..processes import eventually
from ..toolbox import PATIENCE, outside
from ..verdict import expect, holds, same

# The sleeper leaves its session, ignores TERM and keeps the output open. It holds a lock for as
# long as it lives, which shows through any namespace.
SCRIPT = f"""
echo started
(trap '' TERM HUP; setsid flock lock sh -c 'touch asleep; exec sleep {2 * PATIENCE}' &)
for tick in $(seq {10 * PATIENCE}); do [ -e leave ] && exit 0; sleep 0.2; done
"""
SCRIPT_RULES = [WORKSPACE, rule("script", "proc:spawn", "sh sleeper.sh")]


def a_pipe_of_allowed_commands_runs_and_a_line_with_another_does_not(desk: Desk) -> None:
    desk.needs("git")
    outside("git", "init", desk.workspace)
    for subject in ["First", "Second"]:
        outside("git", "commit", "--allow-empty", "-m", subject, cwd=desk.workspace)
    desk.configure(WORKSPACE, rule("history", "proc:spawn", "git log **", "wc **"))
    host = desk.serve()
    lines = len(outside("git", "log", cwd=desk.workspace).splitlines())
    same("the count", host.run_command(shell="git log | wc -l")["result"]["stdout"], f"{lines}\n")
    for line in ["git log && touch x", "git log; touch x", "git log $(touch x)"]:
        same(line, host.run_command(shell=line).get("code"), "permission_required")
    expect(not (desk.workspace / "x").exists(), "the refused command ran")
    journal = desk.journal()
    journal.completed("proc:spawn wc -l", "history")
    holds("refusals", journal.refusals(), ("proc:spawn touch x", "permission_required"))
    same("calls that opened", sum("opened" in call.kinds for call in journal.calls), 1)


def a_sleeper_ends_when_its_script_exits(desk: Desk) -> None:
    _prepare(desk)
    host = desk.serve()
    call = host.run_command(wait=0, argv=["sh", "sleeper.sh"])["call_id"]
    host.started.until("the sleeper slept", lambda: _is_asleep(desk))
    desk.write({"leave": ""})
    result = host.fetch(f"/v1/calls/{call}?wait={PATIENCE}").get("result", {})
    same("the answer", (result.get("exit_code"), result.get("stdout")), (0, "started\n"))
    _await_the_end(desk)
    desk.journal().completed("proc:spawn sh sleeper.sh", "script")


def a_sleeper_ends_when_its_script_times_out(desk: Desk) -> None:
    _prepare(desk)
    result = desk.serve().run_command(argv=["sh", "sleeper.sh"], timeout_seconds=8)["result"]
    same("the answer", (result["timed_out"], result["stdout"]), (True, "started\n"))
    expect((desk.workspace / "asleep").exists(), "the sleeper never started")
    _await_the_end(desk)
    desk.journal().completed("proc:spawn sh sleeper.sh", "script")


def a_sleeper_ends_when_the_host_is_killed(desk: Desk) -> None:
    _prepare(desk)
    host = desk.serve()
    call = host.run_command(wait=0, argv=["sh", "sleeper.sh"])["call_id"]
    host.started.until("the sleeper slept", lambda: _is_asleep(desk))
    host.started.process.kill()
    _await_the_end(desk)
    reply = desk.serve().fetch(f"/v1/calls/{call}?wait={PATIENCE}")
    same("the call, after a restart", reply["status"], "outcome_unknown")
    same("the journal", [call.kinds for call in desk.journal().calls], [["opened", "unknown"]])


def a_sleeper_ends_when_lictor_run_exits(desk: Desk) -> None:
    _prepare(desk)
    run = desk.start_confined("sh", "sleeper.sh")
    run.until("the sleeper slept", lambda: _is_asleep(desk))
    desk.write({"leave": ""})
    same("the output", run.wait().succeeded(), "started")
    _await_the_end(desk)


def a_sleeper_ends_when_lictor_run_is_killed(desk: Desk) -> None:
    _prepare(desk)
    run = desk.start_confined("sh", "sleeper.sh")
    run.until("the sleeper slept", lambda: _is_asleep(desk))
    run.process.kill()
    _await_the_end(desk)
    same("the output so far", run.wait().stdout, "started\n")


def _prepare(desk: Desk) -> None:
    desk.needs("setsid", "flock")
    desk.write({"sleeper.sh": SCRIPT, "lock": ""})
    desk.configure(*SCRIPT_RULES)


def _is_asleep(desk: Desk) -> bool:
    if not (desk.workspace / "asleep").exists():
        return False
    with (desk.workspace / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _await_the_end(desk: Desk) -> None:
    eventually("the sleeper was gone", lambda: not _is_asleep(desk), patience=30)
