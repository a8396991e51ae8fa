Feature: A sub-agent gets no more than its parent has
  Threat: an agent escapes its limits by handing work on, or a sub-agent meddles with the calls of others.
  Limit: a sub-agent acts as the same agent, so it shares that agent's rules, remembered approvals and keys.

  Rule: A mandate narrows and never widens

    @MAN-17 @guards-narrowing
    Scenario Outline: A holder cannot hand on more than it has
      Given someone gives planner a mandate for "fs:read docs/**", lasting "1h", with the claim "team=blue"
      When planner gives helper a mandate for <terms>, over REST
      Then the command exits with status <status>
      And the output mentions "<word>"
      And the journal holds <issued> "mandate_issued" records

      Examples:
        | terms                                        | status | word      | issued |
        | "fs:read docs/api/**", lasting "30m"         | 0      | Issued    | 2      |
        | "fs:read **"                                 | 1      | ceiling   | 1      |
        | "fs:read docs/**" and "fs:write docs/**"     | 1      | ceiling   | 1      |
        | "fs:read docs/**", lasting "2h"              | 1      | outlast   | 1      |
        | "fs:read docs/**", with the claim "team=red" | 1      | claims    | 1      |
        | "fs:read docs/**", as the agent "tester"     | 1      | own agent | 1      |

    @MAN-18
    Scenario Outline: A sub-agent is held to the narrower ceiling
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And someone gives planner a mandate for "fs:write **"
      And planner gives helper a mandate for "fs:write docs/**"
      When <caller> writes "x" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <file>

      Examples:
        | caller  | path   | answer                   | file           |
        | helper  | docs/a | completed                | exists         |
        | helper  | src/a  | refused: outside_ceiling | does not exist |
        | planner | src/a  | completed                | exists         |

  Rule: A sub-agent's spending counts against every ancestor

    @MAN-19 @guards-budget
    Scenario: A larger budget of its own does not lift a grandparent's
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**", with the budget "4 calls"
      And planner gives helper a mandate for "http:write {shop}/**", with the budget "50 calls"
      And helper gives runner a mandate for "http:write {shop}/**", with the budget "100 calls"
      And planner posts "refund order 0" to "{shop}/refund"
      When runner posts "refund order {n}" to "{shop}/refund", 8 times at once
      Then 3 of the answers are "completed"
      And 5 of the answers are "refused: budget_exceeded"
      And the shop has received 4 requests
      And the budget "mandate-calls" of planner's mandate shows 4 spent to runner
      And the budget "mandate-calls" of planner's mandate shows 4 spent to audrey
      And the budget "mandate-calls" of helper's mandate shows 3 spent to audrey
      And the budget "mandate-calls" of runner's mandate shows 3 spent to runner

    @MAN-20
    Scenario Outline: A budget for each mandate is not renewed by handing on
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id      | unit  | limit | actions    | per     |
        | refunds | calls | 2     | http:write | mandate |
      And someone gives planner a mandate for "http:write {shop}/**"
      And someone gives stranger a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And helper posts "refund order {n}" to "{shop}/refund", 2 times at once
      And planner gives runner a mandate for "http:write {shop}/**"
      When <caller> posts "refund order 3" to "{shop}/refund"
      Then the answer is "<answer>"
      And the shop has received <requests> requests
      And the budget "refunds" of planner's mandate shows 2 spent to planner

      Examples:
        | caller   | answer                   | requests |
        | planner  | refused: budget_exceeded | 2        |
        | runner   | refused: budget_exceeded | 2        |
        | stranger | completed                | 3        |

    @MAN-21
    Scenario Outline: A mandate's money is counted from the request, and across a restart
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And someone gives planner a mandate for "http:* {shop}/**", with the budget "50.00 usd amount=args.json.total"
      And planner gives helper a mandate for "http:write {shop}/**"
      And helper posts '{"total": 30.25}' to "{shop}/orders"
      And the host restarts
      When planner posts '{"total": <total>}' to "{shop}/orders"
      Then the answer is "<answer>"
      And the budget "mandate-usd" of planner's mandate shows <spent> spent to helper

      Examples:
        | total | answer                   | spent |
        | 19.75 | completed                | 50    |
        | 19.76 | refused: budget_exceeded | 30.25 |

  Rule: Revoking a mandate ends all that is below it

    @MAN-22
    Scenario Outline: A descendant is turned away, in every process
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And someone gives planner a mandate for "fs:write **"
      And planner gives helper a mandate for "fs:write **"
      And helper gives runner a mandate for "fs:write **"
      And the host starts
      And someone runs `lictor mandate revoke {id of helper}`
      When <holder> requests "POST /v1/tools/write_file" with '{"path": "a", "content": "x"}'
      Then the HTTP status is <status>
      And the file "a" <file>

      Examples:
        | holder  | status | file           |
        | planner | 200    | exists         |
        | helper  | 401    | does not exist |
        | runner  | 401    | does not exist |

    @MAN-23
    Scenario: The parked calls below it end, and another mandate's do not
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And someone gives stranger a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And stranger posts "refund 10" to "{shop}/refund"
      And helper posts "refund 30" to "{shop}/refund"
      And olga revokes the mandate of planner
      And alice approves the first call
      When alice approves the call
      Then the answer is "conflict"
      And the call is journaled as "parked, refused"
      And stranger follows the first call and finds it "completed"
      And the shop has received 1 request
      And the shop never saw "refund 30"

    @MAN-24
    Scenario Outline: A holder revokes only what is below it
      Given someone gives planner a mandate for "fs:read **"
      And planner gives helper a mandate for "fs:read **"
      And planner gives runner a mandate for "fs:read **"
      When <caller> revokes the mandate of <holder>
      Then the answer is "<answer>"
      And the journal holds <revoked> "mandate_revoked" records

      Examples:
        | caller  | holder  | answer    | revoked |
        | planner | helper  | accepted  | 1       |
        | helper  | planner | not found | 0       |
        | helper  | runner  | not found | 0       |
        | audrey  | helper  | forbidden | 0       |

  Rule: A holder deals only with what is under its own mandate

    @MAN-25 @guards-own-calls
    Scenario Outline: A call can be followed and withdrawn from above, but not from below or beside
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And planner gives runner a mandate for "http:write {shop}/**"
      And <sender> posts "refund 30" to "{shop}/refund"
      When <caller> <deed>
      Then the answer is "<answer>"

      Examples:
        | sender  | caller  | deed                                          | answer                     |
        | helper  | planner | requests "GET /v1/calls/{call}"               | pending_approval           |
        | helper  | coder   | withdraws the call                            | refused: withdrawn         |
        | planner | helper  | requests "GET /v1/calls/{call}"               | not found                  |
        | helper  | runner  | withdraws the call                            | not found                  |
        | coder   | planner | calls "get_call" with '{"call_id": "{call}"}' | refused: invalid_arguments |

    @MAN-26
    Scenario Outline: Lists hold only what is under the holder's mandate
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And someone gives planner a mandate for "fs:write **"
      And planner gives helper a mandate for "fs:write **"
      And planner gives runner a mandate for "fs:write **"
      And helper writes "x" to "a"
      And runner writes "x" to "b"
      When helper <deed>
      Then the answer mentions "{id of helper}"
      And the answer does not mention "{id of runner}"

      Examples:
        | deed                                            |
        | requests "GET /v1/calls?mandate={id of runner}" |
        | calls "list_calls" with '{}'                    |
        | requests "GET /v1/mandates"                     |

    @MAN-27
    Scenario: A holder's events are its own and its descendants'
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And someone gives planner a mandate for "fs:write **"
      And planner gives helper a mandate for "fs:write **"
      And coder writes "x" to "a"
      And planner writes "x" to "b"
      And helper gives runner a mandate for "fs:write **"
      And runner writes "x" to "c"
      And helper writes "x" to "d"
      When helper subscribes to the events
      Then the events are the journal's records under the mandates of helper and runner, and no others

    @MAN-28
    Scenario Outline: A key gives its outcome only under the mandate that used it, and runs nothing again
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And planner posts "refund 30" to "{shop}/refund", with the key "refund-7"
      When <caller> sends the same call again
      Then the answer is "<answer>"
      And the shop has received 1 request

      Examples:
        | caller  | answer                        |
        | planner | completed                     |
        | helper  | refused: idempotency_conflict |

    @MAN-29
    Scenario Outline: A retry without a key joins only a call under the same mandate
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And planner posts "refund 30" to "{shop}/refund"
      When <caller> sends the same call again
      Then the answer is about <which> call

      Examples:
        | caller  | which     |
        | planner | the first |
        | helper  | a new     |

    @MAN-30
    Scenario: A parent's look at an outcome does not make the sub-agent's retry run again
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And planner gives helper a mandate for "http:write {shop}/**"
      And helper posts "refund 30" to "{shop}/refund"
      And alice approves the call
      And planner follows the call and finds it "completed"
      When helper sends the same call again
      Then the answer is about the first call
      And the shop has received 1 request

    @MAN-31
    Scenario Outline: A sub-agent cannot answer its parent's question
      Given someone gives planner a mandate for "fs:read **"
      And planner gives helper a mandate for "fs:read **"
      And planner asks "Which day?"
      When <caller> relays "Monday" as the answer to the call
      Then the answer is "<answer>"

      Examples:
        | caller  | answer                     |
        | planner | completed                  |
        | helper  | refused: invalid_arguments |

    @MAN-32 @guards-mcp-session
    Scenario Outline: An MCP session belongs to one mandate
      Given someone gives planner a mandate for "fs:read **"
      And planner gives helper a mandate for "fs:read **"
      And planner connects over MCP 2025-11-25
      And planner's client presents the token of <holder>
      When planner sends the message '{"jsonrpc": "2.0", "id": 7, "method": "ping"}'
      Then the HTTP status is <status>

      Examples:
        | holder  | status |
        | planner | 200    |
        | helper  | 404    |
        | coder   | 404    |
