Feature: A retry without a key is safe, and so is hanging up
  Threat: an impatient agent sends no key, gives up waiting and tries again, and the effect doubles.
  Limit: once an agent has been given the outcome, the same request is taken to be meant afresh.

  Rule: An identical call joins one whose outcome its agent has not been given

    @RET-1 @guards-joining
    Scenario: Sending a parked call again asks nobody a second time
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      When coder sends the same call again
      Then the answer is "pending_approval"
      And the answer is about the first call
      And the shop has received 0 requests
      And the journal holds 1 "parked" record

    @RET-2 @guards-joining
    Scenario: Sending a call again after it was approved and run gives its outcome
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And alice approves the call
      And the call is journaled as "parked, decided, opened, closed"
      When coder sends the same call again
      Then the answer is "completed"
      And the answer is about the first call
      And the shop has received 1 request

    @RET-3 @guards-joining
    Scenario: Sending a running call again does not send it to the shop again
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", without waiting
      When coder sends the same call again, without waiting
      Then the answer is "running"
      And the answer is about the first call
      And the shop has received 1 request
      And the journal holds 1 "opened" record

    @RET-4 @guards-joining
    Scenario: Sending a call again while its outcome is unknown does not repeat it
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop takes requests for "/refund" and hangs up without answering
      And coder posts "refund 30" to "{shop}/refund"
      And the shop is mended
      When coder sends the same call again
      Then the answer is "outcome_unknown"
      And the answer is about the first call
      And the shop has received 1 request
      And the call is journaled as "opened, unknown"

    @RET-5
    Scenario: Once the agent has its outcome, the same request is a new call
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      When coder sends the same call again
      Then the answer is "completed"
      And the answer is about a new call
      And the shop has received 2 requests
      And the journal holds 2 "closed" records

  Rule: A caller that hangs up changes nothing in the books

    @RET-6
    Scenario: A call whose agent has hung up is finished, journaled and charged
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id       | unit  | limit | actions    |
        | requests | calls | 10    | http:write |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And coder hangs up
      When the shop releases its answers
      Then the call is journaled as "opened, closed"
      And the call's "closed" record gives "outcome" as "completed"
      And the shop has received 1 request
      And the budget "requests" shows 1 spent and 0 held for coder

    @RET-7 @guards-joining
    Scenario: An agent that hung up and tries again is given the outcome that it missed
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And coder hangs up
      And the shop releases its answers
      And the call is journaled as "opened, closed"
      When coder sends the same call again
      Then the answer is "completed"
      And the answer is about the first call
      And the shop has received 1 request

    @RET-9 @guards-joining
    Scenario: An agent that tries again in the instant that it hangs up does not double the effect
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      When coder hangs up and at once sends the same call again, without waiting
      Then the answer is "running"
      And the answer is about the first call
      And the shop has received 1 request
      And the journal holds 1 "opened" record

    @RET-8
    Scenario: An order whose program has dropped it is still finished and charged
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And the supplier will take the next order and answer after 1.5 seconds
      And coder orders a "desk", and stays on the line
      When coder hangs up
      Then the call is journaled as "opened, closed"
      And the supplier has taken 1 order
      And the budget "furniture" shows 300 spent and 0 held for coder
