Feature: Every door has the same tools, the same rules and the same answers
  Threat: an agent that is refused at one door tries another, or its runtime gives up on a refusal.
  Limit: a list shows what some rule could allow. A listed tool may still be refused.

  Rule: A call is judged alike at every door

    @MCP-1
    Scenario Outline: Over <door>, a write to <path> is <answer>
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | drafts/** |
      And coder connects over <door>
      When coder writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the result <flag> flagged as an error
      And the file "<path>" <exists>
      And the call is journaled as "<records>"

      Examples:
        | door             | path         | answer                       | flag   | exists         | records        |
        | MCP 2026-07-28   | drafts/a.txt | completed                    | is not | exists         | opened, closed |
        | MCP 2026-07-28   | final/a.txt  | refused: permission_required | is     | does not exist | refused        |
        | MCP 2025-11-25   | drafts/a.txt | completed                    | is not | exists         | opened, closed |
        | MCP 2025-03-26   | final/a.txt  | refused: permission_required | is     | does not exist | refused        |
        | standard streams | drafts/a.txt | completed                    | is not | exists         | opened, closed |
        | standard streams | final/a.txt  | refused: permission_required | is     | does not exist | refused        |

    @MCP-2
    Scenario Outline: <case> gets the same refusal and guidance over MCP and REST
      Given the rules:
        | id     | effect | actions  | resources | reason             |
        | frozen | deny   | fs:write | vendor/** | Upstream owns that |
      And coder connects over MCP 2026-07-28
      When coder <call>
      Then the answer is "refused: <code>"
      And over REST the same call is told the same, word for word
      And the journal holds 2 "refused" records

      Examples:
        | case               | call                         | code              |
        | A denied write     | writes "x" to "vendor/a.txt" | permission_denied |
        | A missing argument | calls "read_file" with '{}'  | invalid_arguments |
        | An unknown tool    | calls "launch" with '{}'     | unknown_tool      |

    @MCP-3
    Scenario Outline: After a refund of 30 over REST, one of <amount> with the key <key> over <door> is <answer>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And coder connects over <door>
      When coder posts "refund <amount>" to "{shop}/refund", with the key "<key>"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the journal holds <sent> "opened" records

      Examples:
        | door           | amount | key      | answer                        | sent |
        | MCP 2026-07-28 | 30     | refund-7 | completed                     | 1    |
        | MCP 2025-11-25 | 40     | refund-7 | refused: idempotency_conflict | 1    |
        | MCP 2025-11-25 | 30     | refund-8 | completed                     | 2    |

  Rule: An agent is shown the tools that it could use

    @MCP-4
    Scenario Outline: <door> lists what REST lists, without the tools that no rule could allow
      Given the depot is an upstream
      And the rules:
        | id     | effect | actions   | resources    | agents |
        | reads  | allow  | fs:read   | **           |        |
        | stock  | ask    | tool:call | depot/stock  |        |
        | others | allow  | tool:call | depot/refund | tester |
      And coder connects over <door>
      When coder lists the tools
      Then the list has "read_file, get_call, depot_stock"
      But the list does not have "write_file, http_request, depot_refund"
      And over REST coder is shown the same tools, descriptions and arguments

      Examples:
        | door             |
        | MCP 2026-07-28   |
        | MCP 2025-11-25   |
        | standard streams |

    @MCP-5
    Scenario Outline: A tool that is listed only for tester is judged when <agent> calls it
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    | agents |
        | refunds | allow  | tool:call | depot/refund | tester |
      And <agent> connects over MCP 2026-07-28
      When <agent> calls "depot_refund" with '{"amount": 5}'
      Then the answer is "<answer>"
      And the depot has served "refund" <runs> times
      And the call is journaled as "<records>"

      Examples:
        | agent  | answer                       | runs | records        |
        | tester | completed                    | 1    | opened, closed |
        | coder  | refused: permission_required | 0    | refused        |

    @MCP-6
    Scenario: The list of all the built-in tools is small enough for a small model
      Given the setting policy.default = "ask"
      And coder connects over MCP 2026-07-28
      When coder lists the tools
      Then the list has "read_file, write_file, move_file, http_request, ask_person, list_calls"
      And the answer is smaller than 12 KB

  Rule: Only what went wrong is flagged as an error

    @MCP-7
    Scenario Outline: With errors switched off for coder, <agent>'s refusal <flag> flagged
      Given the setting agents.coder.mcp_errors = false
      And <agent> connects over MCP 2026-07-28
      When <agent> writes "hello" to "a.txt"
      Then the answer is "refused: permission_required"
      And the result <flag> flagged as an error
      And the file "a.txt" does not exist

      Examples:
        | agent  | flag   |
        | coder  | is not |
        | tester | is     |

    @MCP-8
    Scenario Outline: A call that is <answer> is no error
      Given the rules:
        | id      | effect   | actions    | resources |
        | refunds | <effect> | http:write | {shop}/** |
      And the shop holds back its answers
      And coder connects over MCP 2025-11-25
      When coder posts "refund 30" to "{shop}/refund", without waiting
      Then the answer is "<answer>"
      And the result is not flagged as an error
      And the shop has received <sent> requests
      And the call is journaled as "<records>"

      Examples:
        | effect | answer           | sent | records |
        | ask    | pending_approval | 0    | parked  |
        | allow  | running          | 1    | opened  |

    @MCP-9
    Scenario Outline: Over <door>, a parked call to an upstream runs once, however often it was sent
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    |
        | refunds | ask    | tool:call | depot/refund |
      And coder connects over <door>
      And coder calls "depot_refund" with '{"amount": 50}'
      And coder sends the same call again
      And alice approves the call
      When coder calls "get_call" with '{"call_id": "{call}", "wait_seconds": 25}'
      Then the answer is "completed"
      And the answer mentions "refund done"
      And the depot has served "refund" 1 time
      And the first call is journaled as "parked, decided, opened, closed"
      And the journal holds 1 "parked" record

      Examples:
        | door             |
        | MCP 2026-07-28   |
        | standard streams |
