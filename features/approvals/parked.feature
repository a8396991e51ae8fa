Feature: Parked calls are durable
  Threat: a crash loses a request, asks a person twice, or runs something long after anyone wanted it.
  Limit: a call from a program inside the host's own process never runs without that program.

  Rule: The host keeps a tool call, and runs it when it is approved

    @PRK-1
    Scenario: A write that was parked before a crash is asked about once and done once
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the host is killed and starts again
      When alice approves the call
      Then the call is journaled as "parked, decided, opened, closed"
      And the file "a.txt" holds "hello"
      And coder follows the call and finds it "completed"
      And the journal holds 1 "parked" record
      And the journal verifies

    @PRK-2
    Scenario: A call that is approved while no host runs is run by the next host
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And the host is killed
      And someone runs `lictor approvals approve {call} --digest {digest} --as alice`
      And the call is journaled as "parked, decided"
      And the shop has received 0 requests
      When the host starts again
      Then coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

  Rule: A call does not wait for ever

    @PRK-3 @guards-expiry
    Scenario Outline: A call that may wait <limit> is <outcome> after a crash and a second
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | ask    | fs:write | **        |
      And the setting approvals.expire_after = "<limit>"
      And coder writes "hello" to "a.txt"
      And the host is killed and starts again
      And 1 second passes
      When alice approves the call
      Then the answer is "<answer>"
      And coder follows the call and finds it "<status>"
      And the file "a.txt" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | limit | outcome             | answer   | status                    | exists         | journal                         |
        | 1h    | still open          | accepted | completed                 | exists         | parked, decided, opened, closed |
        | 1s    | reported as expired | conflict | refused: approval_expired | does not exist | parked, refused                 |

  Rule: A program inside the host waits for a while, and is then served when it asks again

    @PRK-4
    Scenario: An approved order does not run while its caller is away
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | ask    | shop:order | **        |
      And coder orders a "desk"
      And alice approves the call
      When 1 second passes
      Then the supplier has taken 0 orders
      And the call is journaled as "parked, decided"

    @PRK-5
    Scenario Outline: After a restart, the approval of a desk <outcome>
      Given a team's own host, where a "desk" costs 300
      And a "sofa" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | ask    | shop:order | **        |
      And coder orders a "desk"
      And alice approves the call
      And the host restarts
      When <agent> orders a "<item>"
      Then the answer is "<answer>"
      And the supplier has taken <taken> orders
      And the first call is journaled as "<journal>"

      Examples:
        | agent  | item | outcome                    | answer           | taken | journal                         |
        | coder  | desk | serves the identical order | completed        | 1     | parked, decided, opened, closed |
        | coder  | sofa | serves no other order      | pending_approval | 0     | parked, decided                 |
        | tester | desk | serves no other agent      | pending_approval | 0     | parked, decided                 |

  Rule: A deadline bounds the work, and not the wait for a person

    @PRK-6
    Scenario: An order with a 2 second deadline that is approved after 5 still gets its full time
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | ask    | shop:order | **        |
      And an order has a deadline of 2 seconds
      And the supplier will take the next order and answer after 1.8 seconds
      And coder orders a "desk", and stays on the line
      And 5 seconds pass
      When alice approves the call
      Then the answer on the line is "completed"
      And the supplier has taken 1 order
      And the call is journaled as "parked, decided, opened, closed"

    @PRK-7 @guards-deadline
    Scenario: An order that outlasts its deadline is cut off, and its outcome is unknown
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And an order has a deadline of 0.2 seconds
      And the supplier will take the next order and answer after 6 seconds
      When coder orders a "desk"
      Then the answer is "outcome_unknown"
      And the supplier has taken 1 order
      And the call is journaled as "opened, unknown"
