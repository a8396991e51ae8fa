Feature: A team's own tools and checks get the same guards
  Threat: a tool does more than it declared, or uses its approval for something else.
  Limit: code in the host's own process that goes round the guarded services is not stopped.

  Rule: A tool gets only what it declares

    @LIB-1 @guards-declared-needs
    Scenario Outline: <case> <outcome>
      Given a team's own host, where a "lamp" costs 50
      And a "desk" costs 300
      And the rules:
        | id  | effect | actions                | resources |
        | all | allow  | errand:run, shop:order | **        |
      And <errand> that declares an order for a "lamp", and orders a "<item>"
      When coder starts the errand
      Then the answer gives "result.order" as "<told>"
      And the supplier has taken <taken> orders
      And the child call is journaled as "<journal>"

      Examples:
        | case                               | outcome             | errand             | item | told                     | taken | journal        |
        | An errand that declared a lamp     | can order one       | an errand          | lamp | completed                | 1     | opened, closed |
        | An errand that declared a lamp     | cannot order a desk | an errand          | desk | refused: outside_ceiling | 0     | refused        |
        | An errand that calls itself a read | cannot order at all | a read-only errand | lamp | refused: outside_ceiling | 0     | refused        |

  Rule: What a tool needs is approved with it, before it starts

    @LIB-2
    Scenario: One approval covers an errand and the order that it declared
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id      | effect | actions    | resources |
        | errands | allow  | errand:run | **        |
        | orders  | ask    | shop:order | **        |
      And an errand that declares an order for a "desk", and orders a "desk"
      And coder starts the errand, and stays on the line
      And the supplier has taken 0 orders
      When alice approves the call
      Then the answer on the line is "completed"
      And the supplier has taken 1 order
      And the call is journaled as "parked, decided, opened, closed"
      And the child call is journaled as "opened, closed"

    @LIB-3
    Scenario: An errand that declares a denied order never starts
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id      | effect | actions    | resources |
        | errands | allow  | errand:run | **        |
        | orders  | deny   | shop:order | **        |
      And an errand that declares an order for a "desk", and orders a "desk"
      When coder starts the errand
      Then the answer is "refused: permission_denied"
      And the supplier has taken 0 orders
      And the journal holds 0 "opened" records

    @LIB-4
    Scenario: An errand's key covers its order too
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id  | effect | actions                | resources |
        | all | allow  | errand:run, shop:order | **        |
      And an errand that declares an order for a "desk", and orders a "desk"
      And coder starts the errand, with the key "errand-1"
      When coder sends the same call again
      Then the answer comes from the journal
      And the supplier has taken 1 order
      And the journal holds 2 "opened" records

  Rule: A team's own check can stop what the rules allow

    @LIB-5 @guards-veto
    Scenario Outline: With a veto on ivory, an order for a <item> is <outcome>
      Given a team's own host, where a "<item>" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | shop:order | **        |
      And the budgets:
        | id        | unit | limit | actions    |
        | furniture | usd  | 1000  | shop:order |
      And the team's own check vetoes any order for a "piano with ivory keys"
      When coder orders a "<item>"
      Then the answer is "<answer>"
      And the supplier has taken <taken> orders
      And the budget "furniture" shows <spent> spent and 0 held for coder
      And the call is journaled as "<journal>"

      Examples:
        | item                  | outcome | answer                     | taken | spent | journal        |
        | desk                  | placed  | completed                  | 1     | 300   | opened, closed |
        | piano with ivory keys | refused | refused: permission_denied | 0     | 0     | refused        |

  Rule: A team's own decider stands beside the rules, and the stricter of them wins

    @LIB-8
    Scenario Outline: Where the rules say <rule> and the decider says <opinion>, an order is <answer>
      Given a team's own host, where a "desk" costs 300
      And the rules:
        | id     | effect | actions    | resources |
        | orders | <rule> | shop:order | **        |
      And the team's own decider says "<opinion>" to any order for a "desk"
      When coder orders a "desk"
      Then the answer is "<answer>"
      And the supplier has taken <taken> orders
      And the call is journaled as "<records>"

      Examples:
        | rule  | opinion | answer                     | taken | records        |
        | allow | allow   | completed                  | 1     | opened, closed |
        | allow | ask     | pending_approval           | 0     | parked         |
        | allow | deny    | refused: permission_denied | 0     | refused        |
        | deny  | allow   | refused: permission_denied | 0     | refused        |
