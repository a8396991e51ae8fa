@purchasing
Feature: An odd need is the buyer's to confirm
  In the demo data harbour usually takes 100 L of milk. 400 L costs 480 eur, which is within its order limit.
  Threat: an agent slips a zero or orders twice, and then confirms that itself.
  Limit: a need of up to three times the habit raises nothing, and neither does one that repeats a placed order.

  Background:
    Given the purchasing gate starts

  Rule: A need that is far from the habit, or repeats a waiting order, raises a concern

    @PUR-29
    Scenario Outline: A quantity is held against the kitchen's habit
      When harbour's agent needs <quantity> L of "oat-milk" on day 7
      Then the gate's "concerns" are "<concerns>"
      And the gate's result has:
        | state | <state> |

      Examples:
        | quantity | concerns         | state        |
        | 300      |                  | needs_choice |
        | 1000     | unusual_quantity | needs_answer |
        | 1        | unusual_quantity | needs_answer |

    @PUR-30
    Scenario Outline: A need is held against the kitchen's own waiting orders
      Given harbour's agent orders 1000 L of "oat-milk"
      When <kitchen>'s agent needs <goods> on day 7
      Then the gate's "concerns" are "<concerns>"

      Examples:
        | kitchen  | goods                  | concerns      |
        | harbour  | 100 L of "soy-milk"    | repeats_order |
        | harbour  | 50 kg of "bread-flour" |               |
        | hillside | 100 L of "oat-milk"    |               |

    @PUR-31
    Scenario: Getting the quote first does not dodge the concern
      Given harbour's agent has a quote for 100 L of "oat-milk"
      And harbour's agent orders 1000 L of "oat-milk"
      And harbour's agent places the first order
      When harbour's agent gets a quote for the first order
      Then the gate's "concerns" are "repeats_order"
      And harbour's orders are "awaiting_sign_off 1000 L oat-milk"

  Rule: Only the buyer can answer, and an unverified answer sends the order to sign-off

    @PUR-32 @guards-approval
    Scenario Outline: It matters how the answer came
      Given harbour's agent needs 400 L of "oat-milk" on day 7
      And <answered>
      And harbour's agent chooses "oat-milk" and gets a quote
      When harbour's agent places the order
      Then the answer is "<answer>"
      And harbour's orders are "<state> 400 L oat-milk"
      And the gate's last "answered" record of "ask_person" has:
        | channel  | <channel>  |
        | verified | <verified> |

      Examples:
        | answered                                                               | channel   | verified | answer           | state             |
        | harbour's buyer answers the concern with "confirm"                     | signed_in | true     | completed        | placed            |
        | harbour's agent relays "confirm" for the concern "unusual_quantity"    | relayed   | false    | pending_approval | awaiting_sign_off |
        | harbour's agent opens the concern's link itself, and answers "confirm" | link      | false    | pending_approval | awaiting_sign_off |

    @PUR-33
    Scenario: Another kitchen's buyer cannot answer
      Given harbour's agent needs 400 L of "oat-milk" on day 7
      When hillside's buyer answers the concern with "confirm"
      Then the answer is "forbidden"
      And the answer mentions "only harbour-buyer may answer"
      And the gate's journal has "ask_person" as "asked"

    @PUR-34
    Scenario Outline: An agent cannot overrule the buyer, or make the concern go away
      Given harbour's agent needs 400 L of "oat-milk" on day 7
      And harbour's agent chooses "oat-milk"
      And <first>
      And harbour's agent relays "confirm" for the concern "unusual_quantity"
      When harbour's agent gets a quote for the order
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "<why>"

      Examples:
        | first                                             | why                    |
        | harbour's buyer answers the concern with "cancel" | cancelled this request |
        | harbour's agent withdraws the concern's question  | went unanswered        |
