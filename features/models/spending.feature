Feature: A budget for models cannot be overspent
  Threat: an agent in a loop, or many at once, runs up a bill that is noticed only afterwards.
  Limit: the charge is what the provider reports, at the prices that the seat gives. If a provider
  counts more than a request could hold, that is charged in full and flagged.

  Prices are in dollars a million tokens. Unless a scenario says otherwise, the provider counts 10
  input and 20 output tokens. On the seats "flat" and "plain" a full reply costs 0.001.

  Background:
    Given the rules:
      | id     | effect | actions    | resources |
      | models | allow  | model:call | *         |
    And the seats:
      | name     | api       | max_output_tokens | price.input | price.cache_write | price.cache_read | price.output |
      | fast     | openai    | 1000              | 2           | 2.50              | 0.20             | 10           |
      | deep     | anthropic | 1000              | 2           | 2.50              | 0.20             | 10           |
      | flat     | openai    | 100               | 0           |                   |                  | 10           |
      | plain    | anthropic | 100               | 0           |                   |                  | 10           |
      | local    | openai    | 100               | 0           |                   |                  | 0            |
      | unpriced | openai    | 100               |             |                   |                  |              |

  Rule: The charge is the reported usage, at the price of each class of token

    @MOD-1
    Scenario Outline: A call through <api> costs 0.0142, <way>, when the replies <delivery>
      Given the budgets:
        | id    | unit   | limit  | actions    |
        | spend | usd    | 5.00   | model:call |
        | size  | tokens | 100000 | model:call |
      And the provider counts 100 input, 4000 cache write, 10000 cache read and 200 output tokens
      And the provider's replies <delivery>
      When coder prompts "<seat>" through <api>, <way>
      Then the model's reply arrives whole
      And the budget "spend" shows 0.0142 spent and 0 held for coder
      And the budget "size" shows 14300 spent and 0 held for coder
      And the call's "closed" record gives "payload.summary.request_id" as "req-1"

      Examples:
        | seat | api              | way          | delivery                               |
        | fast | Chat Completions | in one piece | are plain                              |
        | fast | Chat Completions | streamed     | come in scraps, with Windows line ends |
        | fast | Responses        | in one piece | are compressed                         |
        | fast | Responses        | streamed     | are plain                              |
        | deep | Messages         | in one piece | are plain                              |
        | deep | Messages         | streamed     | are compressed                         |

    @MOD-2
    Scenario: A reply with no usage is charged its hold, and not nothing
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      And the provider reports no usage
      When coder prompts "flat" through Chat Completions
      Then the model's reply arrives whole
      And the model call is charged its whole hold, as an estimate
      And the budget "spend" shows 0.001 spent and 0 held for coder

    @MOD-3
    Scenario: A seat with no price is refused under a budget of money, before anything is sent
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      When coder prompts "unpriced" through Chat Completions
      Then the prompt is refused with 403 "price_unknown", in a form that its SDK does not retry
      And the answer mentions "has no price; add price"
      And the provider has received 0 requests
      And the call is journaled as "refused"

    @MOD-4
    Scenario Outline: The seat "<seat>" runs under a budget of <limit> <unit>
      Given the budgets:
        | id    | unit   | limit   | actions    |
        | spend | <unit> | <limit> | model:call |
      When coder prompts "<seat>" through Chat Completions
      Then the model's reply arrives whole
      And the budget "spend" shows <spent> spent and 0 held for coder

      Examples:
        | seat     | unit   | limit | spent |
        | local    | usd    | 0     | 0     |
        | unpriced | tokens | 400   | 30    |

  Rule: A call runs only if the most that it can cost fits

    @MOD-5 @guards-output-cap
    Scenario Outline: The provider is given a limit of <limit> when a request through <api> has <fields>
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 0.001 | model:call |
      And the model writes as much as each request lets it
      When coder prompts "<seat>" through <api>, adding '<fields>'
      Then the provider was sent "<field>" as "<limit>"
      And the budget "spend" shows <spent> spent and 0 held for coder

      Examples:
        | seat  | api              | fields                        | field                 | limit | spent  |
        | flat  | Chat Completions | "max_tokens": null            | max_tokens            | 100   | 0.001  |
        | flat  | Chat Completions | "max_completion_tokens": 9000 | max_completion_tokens | 100   | 0.001  |
        | flat  | Chat Completions | "max_tokens": 40, "n": 2      | max_tokens            | 40    | 0.0008 |
        | flat  | Responses        | "store": false                | max_output_tokens     | 100   | 0.001  |
        | plain | Messages         | "max_tokens": 32000           | max_tokens            | 100   | 0.001  |

    @MOD-6
    Scenario: Three choices need three times the hold, and the refusal says what is left and until when
      Given the budgets:
        | id    | unit | limit | actions    | window |
        | spend | usd  | 0.002 | model:call | month  |
      When coder prompts "flat" through Chat Completions, adding '"n": 3'
      Then the prompt is refused with 403 "budget_exceeded", in a form that its SDK does not retry
      And the answer mentions "has 0.002 of 0.002 usd left, and this call needs 0.003. It resets at"
      And the provider has received 0 requests

    @MOD-7
    Scenario: Of 200 callers in two processes, only as many run as the budget has room for
      Given the budgets:
        | id    | unit | limit  | actions    |
        | spend | usd  | 0.0075 | model:call |
      And the model writes as much as each request lets it
      And a second host starts on the same store
      When coder prompts "flat" through Chat Completions, 200 times at once
      Then 7 prompts are answered and 193 are refused as over budget
      And the provider has received 7 requests
      And the budget "spend" shows 0.007 spent and 0 held for coder
      And the journal verifies

    @MOD-33
    Scenario: Of 20 calls at once that cost 300 tokens each, three fit in 1,000, after a restart too
      Given the budgets:
        | id   | unit   | limit | actions    |
        | size | tokens | 1000  | model:call |
      And the provider counts 200 input, 0 cache write, 0 cache read and 100 output tokens
      And coder prompts "flat" through Chat Completions, 20 times at once
      When the host restarts
      Then 3 prompts are answered and 17 are refused as over budget
      And the provider has received 3 requests
      And the budget "size" shows 900 spent and 0 held for coder

    @MOD-8
    Scenario Outline: After a restart, what coder spent under a budget per <per> leaves <agent> <outcome>
      Given the budgets:
        | id    | unit | limit | actions    | per   |
        | spend | usd  | 0.001 | model:call | <per> |
      And coder prompts "plain" through Messages
      And the host is killed and starts again
      When <agent> sends the same prompt again
      Then the answer is "<outcome>"
      And the provider has received <requests> requests

      Examples:
        | per   | agent  | outcome   | requests |
        | agent | coder  | forbidden | 1        |
        | agent | tester | accepted  | 2        |
        | host  | tester | forbidden | 1        |

    @MOD-9
    Scenario: While the ledger cannot be read, no prompt is sent
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      And someone deletes the store
      When coder prompts "flat" through Chat Completions
      Then the prompt is refused with 503 "store_unavailable", in a form that its SDK does not retry
      And the provider has received 0 requests

  Rule: What has no bound needs the seat's leave, and a hold

    @MOD-10
    Scenario Outline: A request with <what> is refused, and told what the seat lacks
      When coder prompts "<seat>" through <api>, adding '<fields>'
      Then the prompt is refused with 403 "price_unknown", in a form that its SDK does not retry
      And the answer mentions "<lack>"
      And the provider has received 0 requests

      Examples:
        | what              | seat | api              | fields                                     | lack           |
        | a hosted tool     | deep | Messages         | "tools": [{"type": "web_search_20250305"}] | hosted_tools   |
        | an earlier reply  | fast | Responses        | "previous_response_id": "resp_0"           | stored_context |
        | the priority tier | fast | Chat Completions | "service_tier": "priority"                 | special_rates  |

    @MOD-11
    Scenario: A hosted tool that the seat allows runs, and its overrun is charged in full and flagged
      Given the setting seats.flat.allow = ["hosted_tools"]
      And the setting seats.flat.hold.usd = "0.01"
      And the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      And the provider counts 100 input, 0 cache write, 0 cache read and 5000 output tokens
      When coder prompts "flat" through Responses, adding '"tools": [{"type": "web_search"}]'
      Then the model's reply arrives whole
      And the call's "opened" record gives "amounts.0.amount" as "0.011"
      And the call's "closed" record gives "overrun" as "true"
      And the budget "spend" shows 0.05 spent and 0 held for coder

  Rule: A stream that nobody sees the end of is charged its hold

    @MOD-12
    Scenario: The client leaves after 5 of 50 chunks, before the usage
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      And the model says 50 words
      And the provider's replies pause after 5 events
      And coder prompts "flat" through Chat Completions, streamed, and reads 5 events
      When the client leaves the model's stream
      Then the model call is charged its whole hold, as an estimate
      And the budget "spend" shows 0.001 spent and 0 held for coder
      And the host has hung up on the provider

    @MOD-13
    Scenario: The host is killed during a stream
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 5.00  | model:call |
      And the provider's replies pause after 3 events
      And coder prompts "plain" through Messages, streamed, and reads 3 events
      When the host is killed and starts again
      Then the call is journaled as "opened, unknown"
      And the budget "spend" shows 0.001 spent and 0 held for coder
      And the provider has received 1 request
