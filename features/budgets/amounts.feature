Feature: Any tool can be budgeted by an amount in its arguments
  Threat: an agent that may make refunds makes too many, or hides their size from the budget.
  Limit: the budget counts the amount that was asked for, not what the tool then did with it.

  Background:
    Given the depot is an upstream
    And the rules:
      | id      | effect | actions   | resources    |
      | refunds | allow  | tool:call | depot/refund |
    And the budgets:
      | id      | unit | limit | actions   | amount      | warn_at |
      | refunds | usd  | 1.00  | tool:call | args.amount | 50%     |

  Rule: The amount is charged exactly, and must fit

    @AMT-1
    Scenario Outline: After refunds of 0.10 and 0.20 from a budget of 1.00, one of <amount> <outcome>
      Given coder calls "depot_refund" with '{"amount": 0.1}'
      And coder calls "depot_refund" with '{"amount": 0.2}'
      When coder calls "depot_refund" with '{"amount": <amount>}'
      Then the answer is "<answer>"
      And the depot has served "refund" <served> times
      And the budget "refunds" shows <spent> spent and 0 held for coder

      Examples:
        | amount | outcome    | answer                   | served | spent |
        | 0.7    | fits       | completed                | 3      | 1     |
        | 0.71   | is refused | refused: budget_exceeded | 2      | 0.3   |

  Rule: A call whose amount cannot be counted does not run

    @AMT-2
    Scenario Outline: A refund whose amount is <fault> is refused
      When coder calls "depot_refund" with '<arguments>'
      Then the answer is "refused: <code>"
      And the depot has served "refund" 0 times
      And the call is journaled as "refused"

      Examples:
        | fault       | arguments         | code              |
        | missing     | {}                | price_unknown     |
        | negative    | {"amount": -5}    | invalid_arguments |
        | far too big | {"amount": 1e100} | price_unknown     |

  Rule: People are warned before a budget runs out

    @AMT-3
    Scenario Outline: Three refunds of <amount> bring <outcome> at half the limit
      When coder calls "depot_refund" with '{"amount": <amount>, "order": {n}}', 3 times at once
      Then 3 of the answers are "completed"
      And the journal holds <warnings> "budget_warning" records

      Examples:
        | amount | outcome     | warnings |
        | 0.1    | no warning  | 0        |
        | 0.3    | one warning | 1        |
