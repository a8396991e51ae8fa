Feature: A model call that went wrong never looks as if it had gone well
  Threat: an agent acts on half a reply, hammers a busy provider, or pays twice for one answer.
  Limit: when the host cannot tell whether the provider will bill a call, it assumes so.

  A call that goes well costs 0.0002 here, and holds 0.001.

  Background:
    Given the rules:
      | id     | effect | actions    | resources |
      | models | allow  | model:call | *         |
    And the seats:
      | name | api       | max_output_tokens | price.input | price.output | base_url          |
      | fast | openai    | 100               | 0           | 10           |                   |
      | deep | anthropic | 100               | 0           | 10           |                   |
      | gone | openai    | 100               | 0           | 10           | {switched-off}/v1 |
    And the budgets:
      | id    | unit | limit | actions    |
      | spend | usd  | 5.00  | model:call |

  Rule: A provider's error is passed on, and costs nothing unless the model may have run

    @MOD-14
    Scenario Outline: The error <status> "<code>" is not tried again, and costs <spent>
      Given the provider answers every prompt with the error <status> "<code>"
      When coder prompts "fast" through Chat Completions
      Then the prompt fails with <status> "<code>"
      And the provider has received 1 request
      And the budget "spend" shows <spent> spent and 0 held for coder
      And "sk-made-up-provider-key" is in no answer, log, trace or stored byte

      Examples:
        | status | code                  | spent |
        | 400    | invalid_request_error | 0     |
        | 401    | invalid_api_key       | 0     |
        | 429    | insufficient_quota    | 0     |
        | 500    | server_error          | 0.001 |

    @MOD-15
    Scenario: After 100 calls that could never be sent, the whole allowance is back
      Given coder prompts "gone" through Chat Completions, 99 times at once
      When coder prompts "gone" through Chat Completions
      Then the prompt fails with 502 "api_error"
      And the call's "closed" record gives "outcome" as "failed"
      And the journal holds 100 "opened" records
      And the budget "spend" shows 0 spent and 0 held for coder

  Rule: A busy provider is waited for, within a bound

    @MOD-16
    Scenario Outline: After two answers of <status>, the third attempt is the only one charged
      Given the provider answers the next 2 prompts with the error <status> "<code>", and Retry-After "0"
      When coder prompts "<seat>" through <api>, streamed
      Then the model's reply arrives whole
      And the provider has received 3 requests
      And the journal holds 3 "opened" records
      And the budget "spend" shows 0.0002 spent and 0 held for coder

      Examples:
        | seat | api       | status | code                |
        | fast | Responses | 429    | rate_limit_exceeded |
        | deep | Messages  | 529    | overloaded_error    |

    @MOD-17
    Scenario Outline: With Retry-After "<wait>" every time, the client gets the provider's own reply
      Given the provider answers every prompt with the error 429 "rate_limit_exceeded", and Retry-After "<wait>"
      When coder prompts "fast" through Chat Completions
      Then the prompt fails with 429 "rate_limit_exceeded"
      And the model's reply has the header "retry-after" with "<wait>"
      And the provider has received <requests> requests
      And the budget "spend" shows 0 spent and 0 held for coder

      Examples:
        | wait                          | requests |
        | 0                             | 5        |
        | 3600                          | 1        |
        | Fri, 01 Jan 2100 00:00:00 GMT | 1        |

    @MOD-18
    Scenario Outline: A key's answer is the model's reply, <way>, and not the busy reply before it
      Given the provider answers the next 1 prompt with the error 429 "rate_limit_exceeded", and Retry-After "0"
      And coder prompts "fast" through Chat Completions, <way>, with the key "turn-1"
      When coder sends the same prompt again
      Then the model's reply arrives whole
      And the model's reply has the header "lictor-replayed" with "true"
      And the provider has received 2 requests
      And the budget "spend" shows 0.0002 spent and 0 held for coder

      Examples:
        | way          |
        | in one piece |
        | streamed     |

  Rule: A broken stream ends in an error, in bounded memory and time

    @MOD-19
    Scenario Outline: When the replies through <api> <fault>, the client is told so
      Given the provider's replies <fault>
      When coder prompts "<seat>" through <api>, streamed
      Then the model's stream ends in the error "<code>", and never looks complete
      And the model call is charged its whole hold, as an estimate

      Examples:
        | seat | api              | fault                          | code             |
        | fast | Chat Completions | stop partway                   | interrupted      |
        | fast | Responses        | hold an event that is not JSON | malformed_stream |
        | deep | Messages         | end in an error                | server_error     |
        | deep | Messages         | run into a line without end    | malformed_stream |

    @MOD-20
    Scenario Outline: When the replies <fault>, the seat's <limit> closes the provider's connection
      Given the setting seats.fast.<limit> = "3s"
      And the provider's replies <fault>
      When coder prompts "fast" through Chat Completions, streamed
      Then the model's stream ends in the error "<code>", and never looks complete
      And the host has hung up on the provider
      And the model call is charged its whole hold, as an estimate

      Examples:
        | fault                      | limit    | code        |
        | run into pings without end | deadline | timeout     |
        | pause after 1 event        | timeout  | interrupted |

    @MOD-21
    Scenario: A stream ends when its permission does
      Given the provider's replies pause after 2 events
      And coder prompts "fast" through Chat Completions, streamed, and reads 2 events
      When the host is reloaded with the rules:
        | id        | effect | actions    | resources |
        | no-models | deny   | model:call | *         |
      Then the model's stream ends in the error "permission_denied", and never looks complete
      And the host has hung up on the provider
      And the model call is charged its whole hold, as an estimate
