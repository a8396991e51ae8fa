@needs-bubblewrap
Feature: A confined command behaves as it would outside
  Threat: scripts and interactive agents break under confinement, so people switch it off.
  Limit: a run cannot be suspended, and a SIGKILL leaves no chance to restore the terminal.

  Background:
    Given the rules:
      | id   | effect | actions | resources |
      | read | allow  | fs:read | **        |

  Rule: Streams and the exit status pass through

    @CRN-23
    Scenario: Each stream carries only what the command wrote
      When the operator starts `lictor run --agent coder -- sh -c 'cat; echo oops >&2; exit 7'`, with the input "hello"
      Then the run ends with status 7
      And the run's standard output is only "hello"
      And the run's standard error is only "oops"

    @CRN-24
    Scenario Outline: `lictor run <arguments>` exits with <status>
      Given the file "notes" holds "plain"
      And the shell script "../outside/tool" holds `exit 0`
      When someone runs `lictor run <arguments>`
      Then the command exits with status <status>
      And the output mentions "<words>"
      And the run's standard output is only ""

      Examples:
        | arguments                               | status | words          |
        | --agent coder -- no-such-program        | 127    | not_found      |
        | --agent coder -- {outside}/tool         | 127    | sandbox.read   |
        | --agent coder -- ./notes                | 126    | not_executable |
        | --agent coder --timeout 1s -- sleep 600 | 143    | --timeout 1s   |
        | --agent nobody -- true                  | 2      | coder, tester  |
        | --agent coder                           | 2      | COMMAND        |

    @CRN-25
    Scenario: A program is found on the operator's path, once sandbox.read shows it
      Given the shell script "../outside/bin/tool" holds `echo found`
      And the host's variable PATH is "{outside}/bin"
      And the setting sandbox.read = ["{outside}"]
      When someone runs `lictor run --agent coder -- tool`
      Then the run's standard output is only "found"

    @CRN-26
    Scenario Outline: Started in <directory>, it runs in <place>
      Given the file "src/a" holds "contents"
      When the operator starts `lictor run --agent coder -- pwd` in "<directory>"
      Then the run ends with status 0
      And the run's standard output is only "<place>"

      Examples:
        | directory  | place           |
        | src        | {workspace}/src |
        | ../outside | {workspace}     |

  Rule: Signals are passed on, and nothing is left behind

    @CRN-27
    Scenario Outline: SIG<signal> ends a command that <habit> with <status>
      Given the operator starts `lictor run --agent coder -- sh -c 'trap <trap> INT TERM HUP; sleep 600 & wait'`
      And 1 `sleep` process is running in the workspace
      When the run is sent SIG<signal>
      Then the run ends with status <status>
      And 0 `sleep` processes are running in the workspace

      Examples:
        | signal | habit           | trap     | status |
        | INT    | handles it      | "exit 5" | 5      |
        | HUP    | handles it      | "exit 5" | 5      |
        | TERM   | does not handle | -        | 143    |
        | TERM   | ignores it      | ""       | 137    |

    @CRN-28
    Scenario: Nothing outlives a run that is killed
      Given the operator starts `lictor run --agent coder -- sh -c '(sleep 600 &); sleep 600'`
      And 2 `sleep` processes are running in the workspace
      When the run is sent SIGKILL
      Then 0 `sleep` processes are running in the workspace

  Rule: A terminal passes through

    @CRN-29
    Scenario: The command has the terminal's size as it changes, and what is typed
      Given the operator starts `lictor run --agent coder -- sh -c 'trap "stty size" WINCH; tty && stty size; until read -r word; do :; done; echo got $word > /dev/tty'`, on a terminal
      And the run prints "24 80"
      And the operator's terminal becomes 50 rows by 132 columns
      And the run prints "50 132"
      When the operator types "hello"
      Then the run ends with status 0
      And the output mentions "got hello"
      And the operator's terminal is as it was

    @CRN-30
    Scenario Outline: Ctrl-<key> ends it with <status>
      Given the operator starts `lictor run --agent coder -- sh -c 'echo ready; exec cat'`, on a terminal
      And the run prints "ready"
      When the operator types Ctrl-<key>
      Then the run ends with status <status>
      And the operator's terminal is as it was

      Examples:
        | key | status |
        | C   | 130    |
        | \\  | 131    |
        | D   | 0      |

    @CRN-31
    Scenario: A command that stops itself at Ctrl-Z is woken again
      Given the operator starts `lictor run --agent coder -- sh -c 'trap "kill -STOP $$; exit 3" TSTP; echo ready; while :; do sleep 0.1; done'`, on a terminal
      And the run prints "ready"
      When the operator types Ctrl-Z
      Then the run ends with status 3

    @CRN-32
    Scenario Outline: Only the streams that are a terminal outside are one inside: <terminals>
      When the operator starts `lictor run --agent coder -- sh -c 'for n in 0 1 2; do test -t $n && echo $n; done; true'`, on a terminal, <manner>
      Then the run ends with status 0
      And the run's standard output is only "<terminals>"
      And the operator's terminal is as it was

      Examples:
        | manner                 | terminals |
        | with the input "x"     | 1 2       |
        | with errors redirected | 0 1       |
