@purchasing
Feature: A placed order changes only as its buyer approved
  Threat: an agent gets a small order through and then enlarges it, or stretches one approval over another change.
  Limit: an agent may withdraw a placed order, before its delivery day, with no approval.

  Background:
    Given the purchasing gate starts
    And harbour's agent orders 100 L of "oat-milk"

  Rule: An amendment needs the buyer's approval of that exact proposal

    @PUR-35 @guards-approval
    Scenario: The order stands while its amendment waits, and the buyer sees both
      Given harbour's agent amends the order to 150 L
      When harbour's buyer lists what waits
      Then the buyer is shown:
        | rule                  | harbour-amendment |
        | rememberable          | false             |
        | facts.before.quantity | 100               |
        | facts.after.quantity  | 150               |
        | facts.after.total     | 180.00            |
      And harbour's orders are "placed 100 L oat-milk"
      And harbour's week shows 120 eur spent and 60 held

    @PUR-36
    Scenario Outline: The budget follows what the buyer decided
      Given harbour's agent amends the order to <change>
      When harbour's buyer <decides> what waits
      Then harbour's orders are "placed <quantity> L oat-milk"
      And harbour's week shows <spent> eur spent and 0 held
      And the gate's journal has "amend_order" as "parked, decided, <end>"

      Examples:
        | change | decides   | quantity | spent | end            |
        | 150 L  | signs off | 150      | 180   | opened, closed |
        | 60 L   | signs off | 60       | 72    | opened, closed |
        | day 9  | signs off | 100      | 120   | opened, closed |
        | 150 L  | denies    | 100      | 120   | refused        |

    @PUR-37 @guards-recheck
    Scenario: An approval lapses if the order has changed since the proposal
      Given harbour's agent amends the order to 150 L
      And harbour's agent amends the order to day 9
      And harbour's buyer signs off what waits
      When harbour's buyer signs off what waited first
      Then the answer is "refused: resource_changed"
      And harbour's orders are "placed 100 L oat-milk"
      And harbour's week shows 120 eur spent and 0 held

    @PUR-38
    Scenario Outline: An approval serves no other proposal, and a retry changes nothing
      Given harbour's agent amends the order to 150 L
      And harbour's buyer signs off what waits
      When harbour's agent amends the order to <quantity> L
      Then the answer is "<answer>"
      And harbour's orders are "placed 150 L oat-milk"
      And the gate's journal has "amend_order" as "parked, decided, opened, closed<more>"

      Examples:
        | quantity | answer           | more     |
        | 150      | completed        |          |
        | 151      | pending_approval | , parked |

    @PUR-39
    Scenario: An amendment cannot pass the weekly budget
      When harbour's agent amends the order to 2501 L
      Then the answer is "refused: budget_exceeded"

    @PUR-40
    Scenario: Withdrawing an amended order gives everything back, and ends what waits
      Given harbour's agent amends the order to 150 L
      And harbour's buyer signs off what waits
      And harbour's agent amends the order to 80 L
      And harbour's buyer signs off what waits
      And harbour's agent amends the order to 200 L
      And harbour's week shows 96 eur spent and 144 held
      When harbour's agent withdraws the order
      Then harbour's orders are "withdrawn 80 L oat-milk"
      And harbour's week shows 0 eur spent and 0 held

  Rule: Accepting the seller's offer is an amendment

    @PUR-41
    Scenario: The seller offers a cheaper alternative
      When harbour's agent uses "list_offers" with '{}'
      Then the gate's result has:
        | offers.0.request_id      | {request} |
        | offers.0.state           | open      |
        | offers.0.offered.product | soy-milk  |
        | offers.0.offered.total   | 100.00    |

    @PUR-42
    Scenario: An accepted offer changes the order once the buyer approves
      Given harbour's agent accepts the offer that harbour was made
      And harbour's orders are "placed 100 L oat-milk"
      When harbour's buyer signs off what waits
      Then harbour's orders are "placed 100 L soy-milk"
      And harbour's week shows 100 eur spent and 0 held

    @PUR-43
    Scenario: A declined offer is closed
      Given harbour's agent declines the offer that harbour was made
      When harbour's agent accepts the offer that harbour was made
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "it is declined"
      And harbour's orders are "placed 100 L oat-milk"
