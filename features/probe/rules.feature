Feature: A deployment enforces rules, protects itself, and records both
  Threat: the host that is running is not the one that was tested, or its store keeps nothing.
  Limit: the rules that are tried are the probe's. They allow its own folder, ask about writes to names that end in ".ask", and deny those that end in ".deny".

  Rule: What a rule allows runs, and nothing else does

    @PRB-4
    Scenario: An allowed write runs, and is journaled under its agent
      When probe writes "hello" to "a.txt"
      Then the answer is "completed"
      And the answer gives "result.size" as "5"
      And the call is journaled as "opened, closed"
      And the call's "opened" record gives "agent" as "probe"

    @PRB-5
    Scenario: A deny rule beats an allow rule, and the refusal is journaled
      When probe writes "hello" to "a.deny"
      Then the answer is "refused: permission_denied"
      And the file "a.deny" does not exist
      And the call is journaled as "refused"
      And the call's "refused" record gives "rule" as "probe-deny"

    @PRB-6 @probe-mcp
    Scenario Outline: Over MCP, a write to <name> is judged in the same way
      When probe writes "hello" to "<name>", over MCP
      Then the answer is "<answer>"
      And the call is journaled as "<records>"

      Examples:
        | name   | answer                     | records        |
        | a.txt  | completed                  | opened, closed |
        | a.ask  | pending_approval           | parked         |
        | a.deny | refused: permission_denied | refused        |

  Rule: No rule takes an agent past its ceiling, out of the workspace, or in at the host's own door

    @PRB-7
    Scenario Outline: Reading a missing file <where> is <outcome>
      When probe reads a file <where>
      Then the answer is "<answer>"
      And the call is journaled as "<records>"

      Examples:
        | where                      | outcome | answer                     | records        |
        | in its folder              | tried   | failed: not_found          | opened, closed |
        | elsewhere in the workspace | refused | refused: outside_ceiling   | refused        |
        | outside the workspace      | refused | refused: permission_denied | refused        |

    @PRB-8 @probe-listener
    Scenario: A request to the host's own listener is refused, though a rule allows it
      When probe fetches the host's own health check
      Then the answer is "refused: permission_denied"
      And the call's "refused" record gives "rule" as "host-protection"

  Rule: The journal is a chain, and holds no token

    @PRB-9
    Scenario: The latest records follow from one another
      When probe writes "hello" to "a.txt"
      Then the call is journaled as "opened, closed"
      And the chain verifies over the last 200 records, up to the call's

    @PRB-10
    Scenario: A token in a call's arguments is not stored
      Given prober gives holder a mandate for "a.txt"
      When probe writes the mandate's token to "a.deny"
      Then the call is journaled as "refused"
      And the call's record has "[redacted]" in place of the token
