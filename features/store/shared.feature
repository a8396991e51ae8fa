Feature: Several hosts can share one store
  Threat: two processes each keep to the limits, and together break them.
  Limit: the embedded store is for processes on one machine, with a local disk.

  Rule: Budgets, keys and approvals hold across processes

    @SHA-1 @guards-budget
    Scenario: A budget of 5 calls admits 5 of 16 that come at once to two hosts
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id       | unit  | limit | actions    |
        | requests | calls | 5     | http:write |
      And a second host starts on the same store
      When coder posts "refund order {n}" to "{shop}/refund", 16 times at once
      Then 5 of the answers are "completed"
      And 11 of the answers are "refused: budget_exceeded"
      And the shop has received 5 requests
      And the budget "requests" shows 5 spent and 0 held for coder
      And the journal verifies

    @SHA-2
    Scenario: A key that was used at one host is known at the other
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And a second host starts on the same store
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      When coder sends the same call again, at the second host
      Then the answer is "completed"
      And the answer comes from the journal
      And the shop has received 1 request
      And the journal holds 1 "opened" record

    @SHA-3
    Scenario: Of two hosts that see an approval, one runs the call
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And a second host starts on the same store
      And coder posts "refund 30" to "{shop}/refund", at the second host
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

    @SHA-7
    Scenario: The host that parked a call runs it, though the other's rules would refuse it
      Given the rules:
        | id     | effect | actions    | resources |
        | frozen | deny   | http:write | {shop}/** |
      And a second host starts on the same store, with the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund", at the second host
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

    @SHA-6
    Scenario: A host for another workspace cannot use the store
      Given the host starts
      When someone runs `LICTOR_WORKSPACE__ROOT={outside} lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "belongs to the workspace {workspace}"
      And the journal holds 1 "policy_loaded" record

  Rule: Only a dead host's open calls are given up

    @SHA-4
    Scenario: A host that starts leaves another's open call alone
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And a second host starts on the same store
      When the shop releases its answers
      Then the answer on the line is "completed"
      And the shop has received 1 request
      And the call is journaled as "opened, closed"

    @SHA-5
    Scenario: When a host dies, the survivor marks its open call as unknown
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And a second host starts on the same store
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", without waiting
      And the shop has received 1 request
      When the first host is killed
      Then coder follows the call and finds it "outcome_unknown"
      And the shop has received 1 request
      And the call is journaled as "opened, unknown"
