@needs-postgres
Feature: Replicas on one database act as one host
  Threat: each machine keeps to the limits, and together they break them.
  Limit: every commit takes its turn at one chain, so more replicas add no capacity for writes.

  Background:
    Given the store is in PostgreSQL

  Rule: Approvals, budgets and keys are shared

    @REP-1
    Scenario: A call that is parked at one replica and approved at another runs once
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And a second host starts on the same store
      And coder posts "refund 30" to "{shop}/refund", at the second host
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

    @REP-2
    Scenario: A call whose replica has died is run, once, by one of the others
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And 3 replicas start at the same moment
      And coder posts "refund 30" to "{shop}/refund"
      And the first host is killed
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

    @REP-3
    Scenario: A budget of 5 calls admits 5 of 16 that come at once to two replicas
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

    @REP-4
    Scenario: One key, sent 16 times at once to two replicas, has one effect
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And a second host starts on the same store
      When coder posts "refund 30" to "{shop}/refund", with the key "refund-7", 16 times at once
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the journal holds 1 "opened" record

  Rule: Triggers and runs are shared

    Background:
      Given the rules:
        | id     | effect | actions    | resources |
        | models | allow  | model:call | *         |
        | notes  | ask    | fs:write   | notes/**  |
      And the seats:
        | name | api    | max_output_tokens | price.input | price.output |
        | fast | openai | 1000              | 2           | 10           |
      And each triggered run's model writes the cell `await ctx.call("write_file", {path: "notes/a.md", content: "tidy"}); ctx.done("Tidied.")`

    @REP-5
    Scenario: A schedule fires once for each time, on two replicas and after one has died
      Given the triggers:
        | name | cron        | overlap |
        | tick | * * * * * * | queue   |
      And a second host starts on the same store
      And the trigger fires 2 more times, and never twice for one time
      When the first host is killed
      Then the trigger fires 2 more times, and never twice for one time

    @REP-6 @needs-sandbox
    Scenario: A webhook that reaches both replicas starts one run, which outlives one of them
      Given the triggers:
        | name   |
        | deploy |
      And a second host starts on the same store
      And 10 copies of one webhook reach "deploy" at once, at both hosts
      And the triggered runs are "waiting"
      And the first host is killed
      When alice approves what the triggered run waits for
      Then the triggered runs are "accepted"
      And the file "notes/a.md" holds "tidy"
      And the journal holds 1 "run_started" record
      And the journal holds 1 "parked" record

  Rule: Replicas may start in any order

    @REP-7
    Scenario: Replicas that start together on an empty database make one store
      When 4 replicas start at the same moment
      Then every host is ready
      And the journal holds 4 "policy_loaded" records
      And the journal verifies

    @REP-8
    Scenario: A replica does not start on a store that a newer Lictor has upgraded
      Given the database's store has been upgraded by a newer Lictor
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 1
      And the output mentions "use a newer Lictor"
