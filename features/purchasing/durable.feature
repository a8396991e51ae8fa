@purchasing
Feature: Orders outlive the gate's process, and are placed once
  Threat: a retry or a crash places an order twice, loses one, or leaves the budget at odds with the orders.
  Limit: a call that a crash cut short before it changed anything has failed, and must be sent again.

  Rule: An order is placed once, however often it is sent

    @PUR-44 @guards-idempotency
    Scenario: A retry is given the first outcome, even after a crash
      Given the purchasing gate starts
      And harbour's agent orders 100 L of "oat-milk"
      And the purchasing gate is killed and starts again
      When harbour's agent repeats its last call
      Then the answer is "completed"
      And the answer comes from the journal
      And harbour's orders are "placed 100 L oat-milk"
      And harbour's week shows 120 eur spent and 0 held

    @PUR-45
    Scenario: Calls with different keys place it once
      Given the purchasing gate starts
      And harbour's agent has a quote for 100 L of "oat-milk"
      When harbour's agent places the order 8 times at once, each with its own key
      Then 1 of the answers is "completed"
      And harbour's week shows 120 eur spent and 0 held

    @PUR-50
    Scenario: An order that was withdrawn is not placed again, or said to be placed
      Given the purchasing gate starts
      And harbour's agent orders 100 L of "oat-milk"
      And harbour's agent withdraws the order
      When harbour's agent places the order
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "was withdrawn"
      And harbour's week shows 0 eur spent and 0 held

  Rule: Quotes, concerns and waiting orders survive a crash

    @PUR-46
    Scenario: An order is seen through, with a crash at every stage
      Given the purchasing gate starts
      And harbour's agent needs 1000 L of "oat-milk" on day 7
      And the purchasing gate is killed and starts again
      And harbour's buyer answers the concern with "confirm"
      And harbour's agent chooses "oat-milk" and gets a quote
      And the purchasing gate is killed and starts again
      And harbour's agent places the order
      And the purchasing gate is killed and starts again
      And harbour's week shows 0 eur spent and 1200 held
      When harbour's buyer signs off what waits
      Then harbour's orders are "placed 1000 L oat-milk"
      And harbour's week shows 1200 eur spent and 0 held
      And the gate's journal has "place_order" as "parked, decided, opened, closed"

    @PUR-47
    Scenario: An order that nobody decided in time frees its hold, and is back with its agent
      Given the purchasing gate starts
      And harbour's agent has a quote for 1000 L of "oat-milk"
      And the purchasing gate is reloaded with "1s" in place of "24h"
      And harbour's agent places the order
      And what waits expires
      When harbour's agent looks at the order
      Then the gate's result has:
        | state             | quoted           |
        | last_refusal.code | approval_expired |
      And harbour's week shows 0 eur spent and 0 held

  Rule: After a crash the budget agrees with the orders

    @PUR-48
    Scenario: A crash among many orders loses none and doubles none
      Given the purchasing gate starts
      And harbour's agent has 22 quotes, each for 100 L of "oat-milk"
      And the purchasing gate is killed while harbour's agent is placing them all, and starts again
      And harbour's week shows just what its placed orders cost
      When harbour's agent places them all at once
      Then 22 of the answers are "completed"
      And harbour's week shows 2640 eur spent and 0 held
      And harbour's week shows just what its placed orders cost

    @PUR-49
    Scenario: A crash among many withdrawals credits each once
      Given the purchasing gate starts
      And harbour's agent has 12 quotes, each for 100 L of "oat-milk"
      And harbour's agent places them all at once
      And the purchasing gate is killed while harbour's agent is withdrawing them all, and starts again
      And harbour's week shows just what its placed orders cost
      When harbour's agent withdraws them all at once
      Then 12 of the answers are "completed"
      And harbour's week shows 0 eur spent and 0 held
