Feature: A person can stop an agent at once
  Threat: an agent goes wrong, and goes on while its token is replaced and each host is reloaded.
  Limit: what has already been sent is not undone. A suspended agent can still read its own past calls.

  Rule: A suspended agent can start nothing, in any process

    @SUS-1 @guards-suspension
    Scenario Outline: A suspension at one host binds the next call at another, under a mandate too
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And someone gives planner a mandate for "http:write {shop}/**"
      And a second host starts on the same store
      And <caller> posts "refund 10" to "{shop}/refund", at the second host
      And alice requests "POST /v1/agents/coder/suspend" with '{"reason": "It is looping."}'
      When <caller> posts "refund 30" to "{shop}/refund", at the second host
      Then the answer is "<answer>"
      And the answer mentions "<words>"
      And the shop has received <requests> requests
      And the journal holds 1 "suspended" record

      Examples:
        | caller  | answer                     | words          | requests |
        | coder   | refused: permission_denied | It is looping. | 1        |
        | planner | refused: permission_denied | alice          | 1        |
        | tester  | completed                  | result         | 2        |

    @SUS-2 @guards-suspension
    Scenario: A parked call that is approved meanwhile does not run
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And someone runs `lictor agents suspend coder --as olga`
      When alice approves the call
      Then coder follows the call and finds it "refused: permission_denied"
      And the shop has received 0 requests

    @SUS-3
    Scenario: A suspended agent hands on no mandate
      Given someone gives planner a mandate for "fs:read **"
      And someone runs `lictor agents suspend coder --as olga`
      When planner gives helper a mandate for "fs:read **", over REST
      Then the command exits with status 1
      And the output mentions "olga has suspended the agent coder"
      And the journal holds 1 "mandate_issued" record

  Rule: It lasts until an operator lifts it

    @SUS-4
    Scenario Outline: A restart does not reinstate an agent, and nor does an approver
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And olga requests "POST /v1/agents/coder/suspend"
      And the host is killed and starts again
      And someone runs `lictor agents reinstate coder --as <person> --url {host}`
      When coder writes "x" to "a"
      Then the answer is "<answer>"
      And the file "a" <file>
      And the journal holds <records> "reinstated" records

      Examples:
        | person | answer                     | file           | records |
        | olga   | completed                  | exists         | 1       |
        | alice  | refused: permission_denied | does not exist | 0       |

    @SUS-5
    Scenario Outline: Only an approver or an operator suspends, and only an agent that exists
      When <name> requests "POST /v1/agents/<agent>/suspend"
      Then the answer is "<answer>"
      And the answer mentions "<words>"
      And the journal holds <records> "suspended" records

      Examples:
        | name   | agent | answer    | words        | records |
        | alice  | coder | accepted  | alice        | 1       |
        | audrey | coder | forbidden | role         | 0       |
        | tester | coder | forbidden | person       | 0       |
        | alice  | codr  | not found | did you mean | 0       |

    @SUS-6
    Scenario Outline: People and the agent itself are told of it
      Given the host starts
      And someone runs `lictor agents suspend coder --as alice --reason "It is looping."`
      When <deed>
      Then the answer gives "<field>" as "It is looping."

      Examples:
        | deed                                 | field                   |
        | someone runs `lictor agents --json`  | agents.0.reason         |
        | coder calls "read_mandate" with '{}' | result.suspended.reason |
