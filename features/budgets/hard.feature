Feature: Budgets are hard and durable
  Threat: many calls at once, or a restart, spend more than was allowed.
  Limit: a service that bills more than the most that it declared is charged in full, past the limit.

  Rule: A call runs only if the most that it may cost still fits

    @BUD-1 @guards-budget
    Scenario: Of 20 orders at once that cost 300 each, a budget of 1,000 admits 3
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      When coder orders a "desk", 20 times at once
      Then 3 of the answers are "completed"
      And 17 of the answers are "refused: budget_exceeded"
      And the supplier has taken 3 orders
      And the budget "furniture" shows 900 spent and 0 held for coder
      And the journal holds 17 "refused" records

    @BUD-2
    Scenario: What those orders spent is still spent after a restart
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And coder orders a "desk", 20 times at once
      And the host restarts
      When coder orders a "desk"
      Then the answer is "refused: budget_exceeded"
      And the supplier has taken 3 orders
      And the budget "furniture" shows 900 spent and 0 held for coder
      And the call's "refused" record gives "rule" as "furniture"

    @BUD-3 @guards-budget
    Scenario Outline: After a crash, a spent budget for each <per> <outcome>
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the budgets:
        | id       | unit  | limit | actions    | per   |
        | requests | calls | 1     | http:write | <per> |
      And coder posts "refund 30" to "{shop}/refund"
      And the host is killed and starts again
      When <agent> posts "refund 40" to "{shop}/refund"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the journal holds <sent> "opened" records

      Examples:
        | per   | agent  | outcome           | answer                   | sent |
        | agent | coder  | stops that agent  | refused: budget_exceeded | 1    |
        | agent | tester | stops no other    | completed                | 2    |
        | host  | tester | stops every agent | refused: budget_exceeded | 1    |

    @BUD-4
    Scenario: Money is counted exactly: three orders at 0.10 fit in 0.30
      Given a team's own host, where a "pencil" costs 0.10
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id         | unit | limit | actions    |
        | stationery | usd  | 0.30  | shop:order |
      When coder orders a "pencil", 4 times at once
      Then 3 of the answers are "completed"
      And the supplier has taken 3 orders
      And the budget "stationery" shows 0.3 spent and 0 held for coder

    @BUD-5
    Scenario: Under a budget of money, an order with no known price is refused
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      When coder orders a "sofa"
      Then the answer is "refused: price_unknown"
      And the supplier has taken 0 orders
      And the call is journaled as "refused"

  Rule: A window follows the calendar, and not the life of the process

    @BUD-6
    Scenario Outline: A daily budget that was spent at 23:59 <outcome>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id    | unit | limit | actions    | window |
        | daily | usd  | 300   | shop:order | day    |
      And the time is 2030-03-01T23:59:00Z
      And coder orders a "desk"
      And the host restarts at <time>
      When coder orders a "desk"
      Then the answer is "<answer>"
      And the answer <names> "2030-03-02T00:00:00Z"
      And the supplier has taken <taken> orders
      And the call is journaled as "<journal>"

      Examples:
        | time                 | outcome                                      | answer                   | names            | taken | journal        |
        | 2030-03-01T23:59:30Z | refuses at 23:59:30, and says when it resets | refused: budget_exceeded | mentions         | 1     | refused        |
        | 2030-03-02T00:01:00Z | is whole again at 00:01                      | completed                | does not mention | 2     | opened, closed |

  Rule: A hold becomes what the call really cost

    @BUD-7
    Scenario Outline: A hold of 300 for an order that <case> is charged as <spent>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And the supplier will <conduct>
      When coder orders a "desk"
      Then the answer is "<answer>"
      And the budget "furniture" shows <spent> spent and 0 held for coder
      And the call's "<record>" record gives "<field>" as "<value>"

      Examples:
        | case                | conduct                                     | answer               | spent | record  | field            | value |
        | is billed at 250    | take the next order and bill 250            | completed            | 250   | closed  | amounts.0.amount | 250   |
        | is billed at 350    | take the next order and bill 350            | completed            | 350   | closed  | overrun          | true  |
        | is turned down      | turn the next order down                    | failed: out_of_stock | 0     | closed  | amounts.0.amount | 0     |
        | comes with no price | take the next order and name no price       | completed            | 300   | closed  | estimate         | true  |
        | may have been taken | take the next order and lose the connection | outcome_unknown      | 300   | unknown | estimate         | true  |

    @BUD-8
    Scenario: 100 orders that are cancelled before they are sent leave the whole allowance
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 900   | shop:order |
      And coder starts 100 orders for a "desk", and cancels them before they are sent
      When coder orders a "desk", 3 times at once
      Then 3 of the answers are "completed"
      And the supplier has taken 3 orders
      And the budget "furniture" shows 900 spent and 0 held for coder
      And the journal holds 3 "opened" records

    @BUD-9
    Scenario Outline: A parked order that <keeps> its hold <outcome>
      Given a team's own host, where a "desk" costs 300
      And a "lamp" costs 50
      And the rules:
        | id           | effect | actions    | resources | when              |
        | orders       | allow  | shop:order | **        |                   |
        | large-orders | ask    | shop:order | **        | facts.total > 100 |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 320   | shop:order |
      And an order <keeps> its hold while it waits for a person
      And coder orders a "desk"
      When coder orders a "lamp"
      Then the answer is "<answer>"
      And the supplier has taken <taken> orders
      And the budget "furniture" shows <spent> spent and <held> held for coder
      And the first call is journaled as "parked"

      Examples:
        | keeps         | outcome                   | answer                   | taken | spent | held |
        | keeps         | leaves no room for others | refused: budget_exceeded | 0     | 0     | 300  |
        | does not keep | leaves room for others    | completed                | 1     | 50    | 0    |

    @BUD-10
    Scenario: Denying a parked order gives its hold back
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | ask    | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And an order keeps its hold while it waits for a person
      And coder orders a "desk", and stays on the line
      When alice denies the call
      Then the answer on the line is "refused: approval_denied"
      And the supplier has taken 0 orders
      And the budget "furniture" shows 0 spent and 0 held for coder
      And the call's "parked" record gives "amounts.0.amount" as "300"

    @BUD-11
    Scenario Outline: A credit of <amount> on a charge of 300 is <outcome>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And coder orders a "desk"
      When <amount> is credited back to the call
      Then the answer is "<answer>"
      And the budget "furniture" shows <spent> spent and 0 held for coder
      And the call is journaled as "<journal>"

      Examples:
        | amount | outcome     | answer   | spent | journal                  |
        | 120    | journaled   | accepted | 180   | opened, closed, credited |
        | 301    | turned down | conflict | 300   | opened, closed           |
