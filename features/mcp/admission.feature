Feature: The MCP door admits only agents, each as itself
  Threat: a web page reaches the host through a browser, an agent uses another's session, or a
  connector address leaks.
  Limit: a connector address is a password. Whoever has it is that agent until it is revoked.

  Background:
    Given the rules:
      | id  | effect | actions  | resources |
      | all | allow  | fs:write | **        |

  Rule: A request must be meant for this host, and come from no foreign page

    @ADM-1 @guards-mcp-origin
    Scenario Outline: A request whose <header> is <value> is <answer>
      Given the setting server.allowed_hosts = ["lictor.invalid"]
      And the setting server.allowed_origins = ["https://team.invalid"]
      And coder connects over MCP 2026-07-28
      And coder's client gives its <header> as "<value>"
      When coder writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the journal holds <opened> "opened" records

      Examples:
        | header | value                    | answer    | exists         | opened |
        | Host   | lictor.invalid           | completed | exists         | 1      |
        | Host   | rebound.invalid          | forbidden | does not exist | 0      |
        | Origin | https://team.invalid     | completed | exists         | 1      |
        | Origin | https://stranger.invalid | forbidden | does not exist | 0      |
        | Origin | null                     | forbidden | does not exist | 0      |

  Rule: A session is its agent's own, and stands in for no token

    @ADM-2 @guards-mcp-session
    Scenario Outline: A request in coder's session with <token> is <answer>
      Given coder connects over MCP 2025-11-25
      And coder's client presents <token>
      When coder writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the journal holds <opened> "opened" records

      Examples:
        | token               | answer        | exists         | opened |
        | the token of coder  | completed     | exists         | 1      |
        | the token of tester | not found     | does not exist | 0      |
        | the token of alice  | forbidden     | does not exist | 0      |
        | no token            | not signed in | does not exist | 0      |

  Rule: A connector address acts as one agent, until it is revoked

    @ADM-3
    Scenario: A client with only the address works as that agent, and the address is not recorded
      Given the setting telemetry.log_level = "trace"
      And the setting telemetry.otlp_endpoint = "{collector}"
      And olga creates a connector address for coder
      And coder connects over the connector address
      And coder writes "hello" to "a.txt"
      When the host stops
      Then the file "a.txt" holds "hello"
      And the call's "opened" record gives "agent" as "coder"
      And the collector has seen "write_file"
      And the connector address is in no answer, log, trace or stored byte

    @ADM-4
    Scenario Outline: Once <change>, a call at coder's address is <answer>
      Given olga creates a connector address for coder
      And coder connects over the connector address
      And <deed>
      When coder writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the connector address is in no answer, log, trace or stored byte

      Examples:
        | change                         | deed                                                             | answer    | exists         |
        | an operator has revoked it     | someone runs `lictor connectors revoke --agent coder --as olga`  | not found | does not exist |
        | a new one has been made        | olga creates a connector address for coder                       | not found | does not exist |
        | tester has been given one      | olga creates a connector address for tester                      | completed | exists         |
        | an approver tried to revoke it | someone runs `lictor connectors revoke --agent coder --as alice` | completed | exists         |

  Rule: A malformed message gets a JSON-RPC error, and harms no other call

    @ADM-5
    Scenario Outline: Over <door>, <fault> gets the error <code>
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources |
        | depot | allow  | tool:call | depot/*   |
      And coder connects over <door>
      And coder calls "depot_count" with '{}', and stays on the line
      When coder sends the message '<message>'
      Then the answer is "error <code>"
      And the count that was under way still completes
      And the call is journaled as "opened, closed"

      Examples:
        | door             | fault             | message                                         | code   |
        | MCP 2026-07-28   | broken JSON       | {"jsonrpc": "2.0", "id":                        | -32700 |
        | MCP 2025-11-25   | a batch           | [{"jsonrpc": "2.0", "id": 9, "method": "ping"}] | -32600 |
        | MCP 2025-11-25   | an unknown method | {"jsonrpc": "2.0", "id": 9, "method": "dance"}  | -32601 |
        | standard streams | broken JSON       | {"jsonrpc": "2.0", "id":                        | -32700 |
        | standard streams | a missing version | {"id": 9, "method": "ping"}                     | -32600 |
