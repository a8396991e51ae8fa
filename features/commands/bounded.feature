@needs-sandbox
Feature: A command ends, and leaves nothing running
  Threat: a command runs for ever, floods its caller, or outlives its permission or its host.
  Limit: what a command did before it was ended stays done.

  Background:
    Given the rules:
      | id       | effect | actions    | resources |
      | files    | allow  | fs:*       | **        |
      | commands | allow  | proc:spawn | **        |

  Rule: The answer says how the command ended

    @EXE-10
    Scenario: A command that fails has completed, and a retry with its key does not run it again
      Given coder runs the line `printf ran >> count; echo out; echo err >&2; exit 3`, with the key "k"
      When coder sends the same call again
      Then the answer comes from the journal
      And the answer gives "result.exit_code" as "3"
      And the answer gives "result.timed_out" as "false"
      And the agent's command printed "out"
      And the file "count" holds "ran"

    @EXE-11
    Scenario Outline: <what> is <answer>
      When coder calls "run_command" with '<arguments>'
      Then the answer is "<answer>"
      And the answer mentions "<told>"

      Examples:
        | what                | arguments                                | answer                     | told          |
        | A missing program   | {"argv": ["no-such"]}                    | failed: not_found          | no-such       |
        | A line given as one word | {"argv": ["ls -l"]}                 | failed: not_found          | use shell     |
        | A missing directory | {"argv": ["ls"], "cwd": "gone"}          | failed: not_found          | gone          |
        | No command          | {}                                       | refused: invalid_arguments | argv          |
        | Both forms          | {"argv": ["ls"], "shell": "ls"}          | refused: invalid_arguments | either        |
        | No time             | {"argv": ["ls"], "timeout_seconds": 0}   | refused: invalid_arguments | above 0       |
        | A missing program in a line | {"shell": "no-such"}             | completed                  | 127           |

    @EXE-12
    Scenario: Long output keeps its start and its end, and says where it was cut
      Given the setting sandbox.output = 100
      When coder runs the program `seq 100000`
      Then the answer gives "result.truncated" as "true"
      And the answer mentions "bytes cut here"
      And the answer mentions "100000"
      And the answer does not mention "50000"

    @EXE-13
    Scenario Outline: A secret that a command prints is removed, even <where>
      Given the credential "sesame-4711" is bound to "{shop}/**", and comes from a variable
      And the setting sandbox.output = <size>
      And the file "notes" holds "sesame-4711 and a long stretch of other words, then sesame-4711"
      When coder runs the program `cat notes`
      Then the agent's command succeeded
      And the answer does not mention "sesa"
      And the answer does not mention "-4711"
      And the journal does not mention "sesa"

      Examples:
        | where                      | size |
        | when nothing is cut        | 1000 |
        | where a cut would halve it | 14   |

  Rule: No process is left behind

    @EXE-14
    Scenario Outline: A script that leaves a detached sleeper and <ends> is answered with its output
      Given the shell script "job.sh" holds `setsid sleep 300 & echo started; <last>`
      When coder runs the program `./job.sh` for at most <seconds> seconds
      Then the answer is "completed"
      And the agent's command printed "started"
      And the answer gives "result.timed_out" as "<timed out>"
      And 0 `sleep` processes are running in the workspace

      Examples:
        | ends                       | last                    | seconds | timed out |
        | exits                      | exit 0                  | 200     | false     |
        | times out                  | sleep 300               | 3       | true      |
        | ignores being told to stop | trap "" TERM; sleep 300 | 3       | true      |

    @EXE-15
    Scenario Outline: When the host <goes>, its commands go too
      Given coder runs the line `setsid sleep 300 & sleep 300`, without waiting
      And 2 `sleep` processes are running in the workspace
      When the host <goes>
      Then 0 `sleep` processes are running in the workspace
      And the call is journaled as "<records>"

      Examples:
        | goes                       | records         |
        | stops                      | opened, closed  |
        | is killed and starts again | opened, unknown |

    @EXE-16
    Scenario: Cancelling an MCP request ends its command
      Given coder connects over MCP 2025-11-25
      And coder runs the line `setsid sleep 300 & sleep 300`, and stays on the line
      And 2 `sleep` processes are running in the workspace
      When coder cancels the request
      Then 0 `sleep` processes are running in the workspace
      And the call is journaled as "opened, closed"

    @EXE-17
    Scenario: A command that writes too large a file is stopped
      Given the setting sandbox.file_size = "1KiB"
      When coder runs the program `dd if=/dev/zero of=large bs=1024 count=2`
      Then the agent's command failed
      And the answer gives "result.ended_by" as "limit"
      And the answer mentions "sandbox.file_size"

  Rule: A command ends with its permission, and only then

    @EXE-18 @guards-narrowed-view
    Scenario Outline: A reload that takes away <what> ends a running command
      Given the file "private/plan" holds "hello"
      And coder runs the line `echo started; sleep 300`, without waiting
      And 1 `sleep` process is running in the workspace
      When the host is reloaded with the rules:
        | id       | effect   | actions    | resources   |
        | files    | allow    | fs:*       | **          |
        | commands | allow    | proc:spawn | **          |
        | new      | <effect> | <actions>  | <resources> |
      Then coder follows the call and finds it "completed"
      And the answer gives "result.ended_by" as "withdrawal"
      And the agent's command printed "started"
      And 0 `sleep` processes are running in the workspace

      Examples:
        | what              | effect | actions    | resources  |
        | the program       | deny   | proc:spawn | sleep **   |
        | reading a folder  | deny   | fs:read    | private/** |
        | writing unasked   | ask    | fs:write   | **         |

    @EXE-19
    Scenario: A reload that takes nothing from a running command leaves it alone
      Given coder runs the line `until test -e go; do sleep 1; done; echo done`, without waiting
      And 1 `sleep` process is running in the workspace
      And the host is reloaded with the rules:
        | id       | effect | actions    | resources |
        | files    | allow  | fs:*       | **        |
        | commands | allow  | proc:spawn | **        |
        | web      | allow  | http:read  | {shop}/** |
        | no-push  | deny   | proc:spawn | git push  |
      And 1 second passes
      When the file "go" is changed to "now"
      Then coder follows the call and finds it "completed"
      And the agent's command succeeded
      And the agent's command printed "done"
