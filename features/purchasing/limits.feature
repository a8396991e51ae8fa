@purchasing
Feature: A kitchen's agent buys within its mandate
  In the demo data a mandate covers some products, has an order limit of 500 eur above which the
  kitchen's buyer signs off, and has a weekly budget of 3,000 eur. Oat milk costs 1.20 eur a litre.
  Threat: an agent buys the wrong goods or too much, or reads another kitchen's business.
  Limit: many small orders pass the order limit, and only the weekly budget stops them. People with a role see all kitchens.

  Background:
    Given the purchasing gate starts

  Rule: Only the mandate's products can be bought

    @PUR-12
    Scenario Outline: A product outside the mandate is refused
      When harbour's agent needs 100 L of "<product>" on day 7
      Then the answer is "<answer>"
      And the gate's journal has "submit_need" as "<journaled>"

      Examples:
        | product     | answer                     | journaled      |
        | oat-milk    | completed                  | opened, closed |
        | cashew-milk | refused: permission_denied | refused        |

    @PUR-13
    Scenario: With no mandate nothing can be bought
      Given harbour's agent has a quote for 100 L of "oat-milk"
      And harbour's agent presents its own token, and no mandate
      When harbour's agent places the order
      Then the answer is "refused: permission_denied"
      And the answer gives "rule" as "allowed-products"
      And harbour's orders are "none"

  Rule: Above the order limit, the named person signs off

    @PUR-14 @guards-approval
    Scenario Outline: The limit is the mandate's claim, to the cent
      Given harbour's buyer gives its agent a new mandate, with the claims '{"products": ["oat-milk"], "order_limit_cents": <limit>}'
      When harbour's agent orders 100 L of "oat-milk"
      Then the answer is "<answer>"
      And harbour's orders are "<state> 100 L oat-milk"

      Examples:
        | limit | answer           | state             |
        | 12000 | completed        | placed            |
        | 11999 | pending_approval | awaiting_sign_off |

    @PUR-15
    Scenario: The buyer sees what the gate worked out, and not only what the agent sent
      Given harbour's agent orders 1000 L of "oat-milk"
      When harbour's buyer lists what waits
      Then the buyer is shown:
        | waiting_for               | harbour-buyer                                  |
        | rules                     | harbour-order-limit, harbour-unverified-answer |
        | facts.total               | 1200.00                                        |
        | facts.quantity            | 1000                                           |
        | facts.concerns.0.verified | false                                          |

    @PUR-16
    Scenario Outline: Only the kitchen's own buyer decides
      Given harbour's agent orders 1000 L of "oat-milk"
      When <person> <decides> what waits
      Then the answer is "<answer>"
      And harbour's orders are "<state> 1000 L oat-milk"
      And harbour's week shows <spent> eur spent and <held> held

      Examples:
        | person           | decides   | answer                   | state             | spent | held |
        | harbour's buyer  | signs off | completed                | placed            | 1200  | 0    |
        | harbour's buyer  | denies    | refused: approval_denied | denied            | 0     | 0    |
        | hillside's buyer | signs off | forbidden                | awaiting_sign_off | 0     | 1200 |

    @PUR-17
    Scenario: A denied order cannot be sent to the buyer again
      Given harbour's agent orders 1000 L of "oat-milk"
      And harbour's buyer denies what waits
      When harbour's agent repeats its last call, with the key "second-try"
      Then the answer is "refused: approval_denied"
      And the gate's journal has "place_order" as "parked, decided, refused, refused"

    @PUR-18
    Scenario: An agent can wait for the sign-off, for longer than a call usually takes
      Given harbour's agent orders 1000 L of "oat-milk"
      When harbour's agent waits for the order, and harbour's buyer signs it off 4 seconds later
      Then the gate's result has:
        | state | placed |

  Rule: No sign-off lifts the weekly budget

    @PUR-19 @guards-budget
    Scenario Outline: An order that does not fit is refused before anyone is asked
      When harbour's agent orders <quantity> L of "oat-milk"
      Then the answer is "<answer>"
      And harbour's week shows 0 eur spent and <held> held

      Examples:
        | quantity | answer                   | held |
        | 2500     | pending_approval         | 3000 |
        | 2501     | refused: budget_exceeded | 0    |

    @PUR-20
    Scenario: An approved order is refused if the budget has shrunk meanwhile
      Given harbour's agent orders 1000 L of "oat-milk"
      And the purchasing gate is reloaded with "1000.00" in place of "10000.00"
      When harbour's buyer signs off what waits
      Then the answer is "refused: budget_exceeded"
      And harbour's week shows 0 eur spent and 0 held

    @PUR-21
    Scenario: Orders that are sent at once cannot overspend
      Given harbour's agent has 10 quotes, each for 300 L of "oat-milk"
      When harbour's agent places them all at once
      Then 8 of the answers are "completed"
      And 2 of the answers are "refused: budget_exceeded"
      And harbour's week shows 2880 eur spent and 0 held

  Rule: A waiting order holds its part of the budget, and withdrawing gives it back

    @PUR-22
    Scenario Outline: What a waiting order holds is not there for another
      Given harbour's agent orders 2450 L of "oat-milk"
      And harbour's week shows 0 eur spent and 2940 held
      And harbour's agent <does> the order
      When harbour's agent orders 100 kg of "bread-flour"
      Then the answer is "<answer>"
      And harbour's orders are "<orders>"
      And harbour's week shows <spent> eur spent and <held> held

      Examples:
        | does      | answer                   | orders                                               | spent | held |
        | looks at  | refused: budget_exceeded | awaiting_sign_off 2450 L oat-milk                    | 0     | 2940 |
        | withdraws | completed                | withdrawn 2450 L oat-milk, placed 100 kg bread-flour | 90    | 0    |

    @PUR-23
    Scenario: Withdrawing a placed order credits its cost once
      Given harbour's agent orders 50 kg of "bread-flour"
      And harbour's agent orders 100 L of "oat-milk"
      And harbour's agent withdraws the order
      When harbour's agent repeats its last call
      Then harbour's orders are "placed 50 kg bread-flour, withdrawn 100 L oat-milk"
      And harbour's week shows 45 eur spent and 0 held
      And the gate's journal has "place_order" as "opened, closed, opened, closed, credited"

  Rule: A kitchen sees only its own evidence

    @PUR-24
    Scenario Outline: Another kitchen's request does not exist
      Given harbour's agent orders 100 L of "oat-milk"
      When hillside's agent <does>
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "You have no"
      And harbour's orders are "placed 100 L oat-milk"
      And hillside's orders are "none"

      Examples:
        | does                                     |
        | looks at the order                       |
        | asks to have explained the order         |
        | withdraws the order                      |
        | amends the order to 1 L                  |
        | declines the offer that harbour was made |

    @PUR-25
    Scenario Outline: Each kitchen is told its own habit
      When <kitchen>'s agent uses "find_products" with '{"query": "soy"}'
      Then the gate's result has:
        | products.0.you_usually_take | <habit> |

      Examples:
        | kitchen  | habit |
        | harbour  | 100   |
        | hillside | 120   |

  Rule: Decisions can be followed, and explained afterwards

    @PUR-26
    Scenario: A decision appears on its kitchen's event stream, and on no other's
      Given harbour's agent orders 1000 L of "oat-milk"
      When harbour's buyer signs off what waits
      Then harbour's event stream has "place_order" as "parked, decided approve, opened, closed"
      And hillside's event stream has "place_order" as "nothing"

    @PUR-27
    Scenario: The explanation comes from the journal
      Given harbour's agent orders 1000 L of "oat-milk"
      And harbour's buyer signs off what waits
      When harbour's agent asks to have explained the order
      Then the answer mentions "An answer came unverified (relayed). The agent itself chose the option oat-milk."
      And the answer mentions "place_order for 1200.00 eur waited for a person, under the rule harbour-order-limit."
      And the answer mentions "harbour-buyer approved place_order for 1200.00 eur."
      And each record that the explanation cites is in the gate's journal

    @PUR-28
    Scenario: A refusal is explained too
      Given harbour's agent orders 2501 L of "oat-milk"
      When harbour's agent asks to have explained the order
      Then the answer mentions "place_order for 3001.20 eur was refused"
      And the answer mentions "has 3000 of 3000 eur left"
