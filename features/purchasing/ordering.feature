@purchasing
Feature: A kitchen's agent orders only what the seller quoted
  The sample purchasing gate is a wholesaler. In its demo data the kitchen harbour usually takes 100 L
  of milk, and oat milk costs 1.20 eur a litre and takes two days. "Day 7" is a week from today.
  Threat: an agent misstates a price, orders from a stale quote, or passes its own choice off as a person's.
  Limit: the catalogue is made up, and nothing is ever delivered.

  Rule: One command starts the gate, and its tools are the same at both doors

    @PUR-1
    Scenario: The gate has its own tools, and no file, web or command tool
      Given the purchasing gate starts
      When harbour's agent comes in over MCP
      Then both doors show harbour's agent just these tools, in the same words:
        | find_products, find_alternatives                                            |
        | submit_need, answer_question, answer_concern, choose_option, get_quote      |
        | place_order, get_order, list_orders, amend_order, withdraw_order            |
        | list_offers, accept_offer, decline_offer, explain_decision                  |
        | get_call, list_calls, withdraw_call, read_mandate, ask_person, relay_answer |

    @PUR-2
    Scenario Outline: A usual order needs no person
      Given the purchasing gate starts
      And harbour's agent comes in over <door>
      When harbour's agent orders 100 L of "oat-milk"
      Then the gate's result has:
        | state            | placed  |
        | order.total      | 120.00  |
        | order.deliver_on | {day 7} |
      And harbour's week shows 120 eur spent and 0 held
      And the gate's journal has "place_order" as "opened, closed"

      Examples:
        | door |
        | REST |
        | MCP  |

    @PUR-3
    Scenario Outline: An agent finds products and their alternatives
      Given the purchasing gate starts
      When harbour's agent uses "<tool>" with '<arguments>'
      Then the gate's "products" are "<found>"

      Examples:
        | tool              | arguments                  | found                      |
        | find_products     | {"query": "Oat milk"}      | oat-milk, oat-milk-barista |
        | find_alternatives | {"product": "bread-flour"} | rye-flour                  |

    @PUR-4
    Scenario Outline: A malformed need is refused with its fix
      Given the purchasing gate starts
      When harbour's agent uses "submit_need" with '<arguments>'
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "<fix>"

      Examples:
        | arguments                                                                                  | fix           |
        | {"product": "milk", "quantity": 100}                                                       | find_products |
        | {"product": "oat-milk", "quantity": 1.5}                                                   | whole number  |
        | {"product": "oat-milk", "quantity": 0}                                                     | from 1 to     |
        | {"product": "oat-milk", "quantity": 100, "deliver_on": "{day 0}"}                          | a day from    |
        | {"product": "oat-milk", "quantity": 100, "deliver_on": "{day 7}", "deliver_by": "{day 7}"} | not both      |

  Rule: deliver_on is an exact day, and deliver_by a latest one

    @PUR-5
    Scenario Outline: The options come on that day, or as soon as they can
      Given the purchasing gate starts
      When harbour's agent needs 20 L of "rapeseed-oil" <when>
      Then the gate's "options" are "<options>"
      And the gate's result has:
        | options.0.deliver_on | <comes> |
        | options.0.total      | <total> |

      Examples:
        | when     | options                            | comes   | total |
        | on day 7 | rapeseed-oil                       | {day 7} | 48.00 |
        | by day 7 | rapeseed-oil, rapeseed-oil-express | {day 2} | 48.00 |
        | on day 1 | rapeseed-oil-express               | {day 1} | 63.00 |

    @PUR-6
    Scenario: A need with no day raises a question, which the agent may answer itself
      Given the purchasing gate starts
      And harbour's agent needs 100 L of "oat-milk"
      And harbour's agent uses "answer_question" with '{"request_id": "{request}", "deliver_on": "{day 5}"}'
      And harbour's agent chooses "oat-milk" and gets a quote
      When harbour's agent places the order
      Then the gate's result has:
        | state            | placed  |
        | order.deliver_on | {day 5} |

  Rule: Choosing an option is the agent's own step

    @PUR-7
    Scenario: The choice is recorded as the agent's, and names no person
      Given the purchasing gate starts
      And harbour's agent needs 100 L of "almond-milk" on day 7
      When harbour's agent chooses "soy-milk"
      Then the gate's result has:
        | choice.option    | soy-milk |
        | choice.chosen_by | agent    |
      And the gate's last "opened" record of "choose_option" has:
        | agent                   | harbour  |
        | person                  | (absent) |
        | approved_by             | (absent) |
        | payload.facts.chosen_by | agent    |

  Rule: A quote is signed and expires, and an order names only its request

    @PUR-8
    Scenario: Anyone can check a quote's signature
      Given the purchasing gate starts
      When harbour's agent has a quote for 100 L of "oat-milk"
      Then the quote's signature fits its fields, and would not fit another total

    @PUR-9
    Scenario: An agent cannot state a total of its own
      Given the purchasing gate starts
      And harbour's agent has a quote for 100 L of "oat-milk"
      When harbour's agent uses "place_order" with '{"request_id": "{request}", "total": "1.00"}'
      Then the answer is "refused: invalid_arguments"
      And harbour's orders are "none"

    @PUR-10
    Scenario Outline: A refusal says why there is no current quote
      Given the purchasing gate starts
      And harbour's agent <first>
      And <then>
      When harbour's agent places the order
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "There is no current quote: <why>"
      And harbour's orders are "none"
      And the gate's journal has "place_order" as "refused"

      Examples:
        | first                               | then                                                                    | why                           |
        | needs 1000 L of "oat-milk" on day 7 | harbour's agent chooses "oat-milk"                                      | an answer is still needed     |
        | needs 100 L of "oat-milk" on day 7  | harbour's agent gets a quote for the order                              | no option is chosen           |
        | needs 100 L of "oat-milk" on day 7  | harbour's agent chooses "oat-milk"                                      | none has been given yet       |
        | has a quote for 100 L of "oat-milk" | harbour's agent chooses "soy-milk"                                      | the request has changed       |
        | has a quote for 100 L of "oat-milk" | in the purchasing gate's store, the quoted "total" is changed to "1.00" | the stored one does not match |

    @PUR-11
    Scenario: An expired quote is not ordered from
      Given the purchasing gate starts, with quotes that last "1s"
      And harbour's agent has a quote for 100 L of "oat-milk"
      And 1.1 seconds pass
      When harbour's agent places the order
      Then the answer mentions "There is no current quote: the last one expired at"
      And the answer mentions "get_quote"
      And harbour's week shows 0 eur spent and 0 held
