Feature: An agent uses a model through its own SDK, and never holds the provider's key
  Threat: an agent takes the key, or finds another way to the provider than the one that is budgeted.
  Limit: the provider reads every prompt. A key that the operator hands to a program is that program's.

  The provider's key is "sk-made-up-provider-key", and every prompt asks where Maria Lopez lives.

  Background:
    Given the seats:
      | name             | api       | price.input | price.output |
      | fast             | openai    | 2           | 10           |
      | vendor/large-4.1 | openai    | 2           | 10           |
      | deep             | anthropic | 2           | 10           |
    And the rules:
      | id     | effect | actions    | resources              | agents |
      | coding | allow  | model:call | vendor/large-4.1, deep | coder  |
      | fast   | allow  | model:call | fast                   |        |
      | web    | allow  | http:write | {provider}/**          |        |

  Rule: The provider gets the request as it was written, with its own key and model

    @MOD-22
    Scenario Outline: Through <api>, the key is sent in <header> and the agent's token is not sent
      Given the model calls the tool "lookup" with '{"city": "Oslo"}'
      When coder prompts "<seat>" through <api>, adding '"user": "{token of coder}"'
      Then the model's reply arrives whole
      And the answer mentions "Oslo"
      And the provider was sent "model" as "provider-model"
      And the provider's last request had the header "<header>" with "sk-made-up-provider-key"
      But the provider never saw "{token of coder}"

      Examples:
        | seat             | api              | header        |
        | vendor/large-4.1 | Chat Completions | authorization |
        | fast             | Responses        | authorization |
        | deep             | Messages         | x-api-key     |

    @MOD-23
    Scenario: Unknown fields and betas pass through, and the choice of an account does not
      When coder prompts "deep" through Messages, as a beta, adding '"novel": [0.10, 123456789012345678901234567890]', with the header "anthropic-beta: novel-2027", with the header "anthropic-workspace-id: elsewhere"
      Then the model's reply arrives whole
      And the provider has seen "[0.10, 123456789012345678901234567890]"
      And the provider has seen "/v1/messages?beta=true"
      And the provider's last request had the header "anthropic-beta" with "novel-2027"
      But the provider never saw "elsewhere"

    @MOD-24
    Scenario: Each event reaches the client before the provider sends the next
      Given the provider's replies pause after 3 events
      And coder prompts "deep" through Messages, streamed, and reads 3 events
      When the provider goes on with its stream
      Then the model's reply arrives whole
      And the model's reply has the header "request-id" with "req-1"

    @MOD-25
    Scenario Outline: The host asks a stream for its usage, and a client with include_usage <asked> <gets> it
      When coder prompts "fast" through Chat Completions, streamed, adding '"stream_options": {"include_usage": <asked>}'
      Then the provider was sent "stream_options.include_usage" as "true"
      And the model's reply arrives whole
      And the answer <mentions> "prompt_tokens"

      Examples:
        | asked | gets         | mentions         |
        | true  | gets         | mentions         |
        | false | does not get | does not mention |

    @MOD-26
    Scenario Outline: Counting tokens through <api> works when the budget is spent, and costs nothing
      Given the budgets:
        | id    | unit | limit | actions    |
        | spend | usd  | 0     | model:call |
      When coder prompts "<seat>" through <api>, only to count
      Then the answer gives "input_tokens" as "42"
      And the call is journaled as "opened, closed"
      And the budget "spend" shows 0 spent and 0 held for coder

      Examples:
        | seat | api       |
        | fast | Responses |
        | deep | Messages  |

  Rule: Rules decide who may use a seat

    @MOD-27
    Scenario Outline: <case> is refused in the API's own shape
      When <who> prompts "<seat>" through <api><manner>
      Then the prompt is refused with <status> "<code>", in a form that its SDK does not retry
      And the answer mentions "<hint>"
      And the provider has received 0 requests

      Examples:
        | case                     | who     | seat  | api              | manner                     | status | code                | hint                     |
        | A seat with no rule      | tester  | deep  | Messages         |                            | 403    | permission_required | model:call               |
        | A count with no rule     | tester  | deep  | Messages         | , only to count            | 403    | permission_required | model:call               |
        | A name that is no seat   | tester  | other | Responses        |                            | 404    | unknown_tool        | in model: fast.          |
        | A seat of the other API  | coder   | deep  | Chat Completions |                            | 400    | invalid_arguments   | speaks the anthropic API |
        | A field that comes twice | coder   | fast  | Chat Completions | , adding '"model": "deep"' | 400    | invalid_arguments   | given twice              |
        | An unknown token         | mallory | deep  | Messages         |                            | 401    | invalid_api_key     | Lictor token             |
        | A person's token         | alice   | fast  | Responses        |                            | 403    | permission_denied   | not a person's           |

    @MOD-28
    Scenario Outline: At <path>, <agent> <is> shown "<seat>"
      When <agent> requests "GET <path>"
      Then the answer is "<outcome>"
      And the answer <mentions> "<seat>"

      Examples:
        | agent  | path                                 | seat             | is     | outcome   | mentions         |
        | coder  | /openai/v1/models                    | vendor/large-4.1 | is     | accepted  | mentions         |
        | tester | /openai/v1/models                    | vendor/large-4.1 | is not | accepted  | does not mention |
        | coder  | /openai/v1/models/vendor%2Flarge-4.1 | vendor/large-4.1 | is     | accepted  | mentions         |
        | coder  | /anthropic/v1/models                 | deep             | is     | accepted  | mentions         |
        | tester | /anthropic/v1/models/deep            | deep             | is not | not found | does not mention |

    @MOD-29
    Scenario: A prompt that a rule asks about is shown to a person, and is sent once they approve
      Given the rules:
        | id     | effect | actions    | resources | when                          |
        | models | allow  | model:call | *         |                               |
        | long   | ask    | model:call | *         | args.max_output_tokens > 1000 |
      And coder prompts "fast" through Chat Completions, and is kept waiting for a person
      And the provider has received 0 requests
      When alice approves the call
      Then the model's reply arrives whole
      And the call is journaled as "parked, decided, opened, closed"
      And the call's "parked" record gives "payload.arguments.request.messages.0.content" as "Where does Maria Lopez live?"

  Rule: A seat's key goes with no other request

    @MOD-30 @guards-seat-credential
    Scenario: A request straight to the provider gets no key, though the credential is bound to it
      Given the setting credentials.provider.for = ["{provider}/**"]
      When coder posts "{}" to "{provider}/v1/chat/completions"
      Then the provider has received 1 request
      But the provider never saw "sk-made-up-provider-key"

    @MOD-31 @guards-seat-credential
    Scenario Outline: Another credential for the provider <works> when it holds <what>
      Given the credential "<secret>" is bound to "{provider}/v1/batches/**", and comes from a file
      When coder posts "{}" to "{provider}/v1/batches/new"
      Then the answer is "<outcome>"
      And the provider never saw "sk-made-up-provider-key"

      Examples:
        | what           | secret                  | works      | outcome                        |
        | the seat's key | sk-made-up-provider-key | is no use  | failed: credential_unavailable |
        | its own key    | sk-made-up-batches-key  | still goes | completed                      |

  Rule: Telemetry describes a call, and not what was said

    @MOD-32
    Scenario: The collector gets the model and the usage under OpenTelemetry's names, and no prompt
      Given the setting telemetry.otlp_endpoint = "{collector}"
      And coder prompts "deep" through Messages, streamed
      When the host stops
      Then the collector has seen "chat provider-model"
      And the collector has seen "gen_ai.usage.output_tokens"
      And the collector has seen "gen_ai.response.finish_reasons"
      But the collector never saw "Maria Lopez"
      And the collector never saw "Hello"
