Feature: An upstream is relayed faithfully, and its faults stay its own
  Threat: the host loses part of what a server offers, or one bad server takes other calls with it.
  Limit: when a server fails after it was sent a call, nobody can say whether it acted.

  Background:
    Given the rules:
      | id    | effect | actions   | resources |
      | tools | allow  | tool:call | **        |

  Rule: Lists, results, progress and cancellation pass through

    @REL-1
    Scenario Outline: Seven tools that a <theirs> server lists in pages of three all appear, with their annotations
      Given the depot is an upstream that speaks MCP <theirs>
      And coder connects over MCP <ours>
      When coder lists the tools
      Then the list has "depot_refund, depot_ship, depot_count, depot_wrap, depot_whoami, depot_misbehave, depot_stock"
      And the listed "depot_refund" gives "annotations.idempotentHint" as "true"
      And the listed "depot_stock" gives "annotations.readOnlyHint" as "true"

      Examples:
        | theirs     | ours       |
        | 2026-07-28 | 2025-11-25 |
        | 2025-11-25 | 2026-07-28 |

    @REL-2
    Scenario Outline: A structured result from a <theirs> server arrives whole over <door>
      Given the depot is an upstream that speaks MCP <theirs>
      And coder connects over <door>
      When coder calls "depot_stock" with '{}', prepared to wait
      Then the answer gives "result.structuredContent.desks" as "12"
      And the answer gives "result.content.0.text" as "12 desks"
      And the depot has served "stock" 1 time
      And the call is journaled as "opened, closed"

      Examples:
        | theirs     | door           |
        | 2026-07-28 | MCP 2025-11-25 |
        | 2025-11-25 | MCP 2026-07-28 |
        | 2026-07-28 | REST           |

    @REL-3
    Scenario: An error that a tool reports is passed on as its own
      Given the depot is an upstream
      And coder connects over MCP 2026-07-28
      When coder calls "depot_misbehave" with '{"by": "reporting an error"}', prepared to wait
      Then the result is flagged as an error
      And the answer gives "result.content.0.text" as "out of stock"
      And the call's "closed" record gives "outcome" as "completed"

    @REL-4
    Scenario Outline: Over <door>, progress reaches the client while the call still runs
      Given the depot is an upstream
      And coder connects over <door>
      When coder calls "depot_count" with '{}', and stays on the line
      Then coder's client has been told of the progress "half counted"
      And the count that was under way still completes

      Examples:
        | door             |
        | MCP 2026-07-28   |
        | MCP 2025-11-25   |
        | standard streams |

    @REL-5
    Scenario Outline: Over <door>, a cancellation reaches the depot, and the outcome is not guessed
      Given the depot is an upstream that speaks MCP 2025-11-25
      And coder connects over <door>
      And coder calls "depot_count" with '{}', and stays on the line
      And coder's client has been told of the progress "half counted"
      When coder cancels the request
      Then the depot is told that the request is cancelled
      And the call is journaled as "opened, unknown"

      Examples:
        | door             |
        | MCP 2025-11-25   |
        | standard streams |

    @REL-6
    Scenario: A client that merely hangs up cancels nothing
      Given the depot is an upstream that speaks MCP 2025-11-25
      And coder connects over MCP 2026-07-28
      And coder calls "depot_count" with '{}', and stays on the line
      And coder's client has been told of the progress "half counted"
      And coder hangs up
      When the depot finishes counting
      Then the call is journaled as "opened, closed"
      And the depot never saw "notifications/cancelled"

  Rule: A fault gets a clear answer, and harms no other call

    @REL-7
    Scenario Outline: A tool that answers by <fault> spoils only its own call
      Given the depot is an upstream
      And tester calls "depot_count" with '{}', and stays on the line
      And the depot has served "count" 1 time
      When coder calls "depot_misbehave" with '{"by": "<fault>"}'
      Then the answer is "outcome_unknown"
      And the answer mentions "<cause>"
      And the depot has served "misbehave" 1 time
      And the call is journaled as "opened, unknown"
      And the count that was under way still completes

      Examples:
        | fault               | cause    |
        | sending broken JSON | JSON-RPC |
        | sending no result   | JSON-RPC |
        | flooding            | 8 MiB    |

    @REL-8
    Scenario: A tool that hangs is given up, and holds up no other call
      Given the depot is an upstream
      And the setting upstreams.depot.timeout = "4s"
      And tester calls "depot_misbehave" with '{"by": "hanging"}', and stays on the line
      When coder calls "depot_stock" with '{}'
      Then the answer is "completed"
      And the answer on the line is "outcome_unknown"
      And the answer mentions "4s"
      And the depot has served "misbehave" 1 time
      And the first call is journaled as "opened, unknown"

    @REL-9
    Scenario Outline: After a program has acted and then <fault>, the next call works
      Given the kiosk is an upstream, which the host starts through a wrapper script
      And coder connects over MCP 2026-07-28
      And coder calls "kiosk_<tool>" with '{}'
      And coder sends the same call again
      When coder calls "kiosk_sell" with '{}'
      Then the answer is "completed"
      And coder follows the first call and finds it "outcome_unknown"
      And the kiosk has served "<tool>" 1 time
      And the first call is journaled as "opened, unknown"

      Examples:
        | fault                   | tool   |
        | exited with no answer   | quit   |
        | sent malformed JSON-RPC | babble |
        | sent over 8 MiB         | flood  |

    @REL-10
    Scenario: Upstreams that cannot be started or reached do not stop the host
      Given the depot is an upstream
      And the setting upstreams.crashing.command = ["sh", "-c", "exit 1"]
      And the setting upstreams.absent.url = "{switched-off}/mcp"
      When coder calls "depot_stock" with '{}'
      Then the answer is "completed"
      And the host's log mentions "crashing"
      And the host's log mentions "absent"

  Rule: Nothing is left behind

    @REL-11 @needs-linux
    Scenario: Fifty connections leave the host with the processes and files that it had
      Given the kiosk is an upstream, which the host starts through a wrapper script
      And coder calls "kiosk_sell" with '{}'
      And 2 of the kiosk's processes are running
      And the host's open files have been counted
      When coder opens 50 connections over "MCP 2025-11-25", calls "kiosk_sell" on each, and closes it
      Then the kiosk has served "sell" 51 times
      And 2 of the kiosk's processes are running
      And the host has no more files open than before

    @REL-12 @needs-linux
    Scenario Outline: The kiosk and its wrapper end when <end>
      Given the kiosk is an upstream, which the host starts through a wrapper script
      And coder connects over <door>
      And coder calls "kiosk_sell" with '{}'
      And 2 of the kiosk's processes are running
      When <end>
      Then 0 of the kiosk's processes are running

      Examples:
        | door             | end                |
        | REST             | the host stops     |
        | REST             | the host is killed |
        | standard streams | coder disconnects  |
