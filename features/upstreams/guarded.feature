Feature: An upstream's tools are guarded like any other
  Threat: a third party's MCP server is used beyond the rules, talks its way past them, or is handed
  secrets that are not its own.
  Limit: the rules govern what is asked of an upstream, not what it then does.

  Rule: Rules see the arguments

    @UPS-1
    Scenario: A tool that is allowed only for small amounts is listed
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources    | when              |
        | small | allow  | tool:call | depot/refund | args.amount <= 20 |
      And coder connects over MCP 2026-07-28
      When coder lists the tools
      Then the list has "depot_refund"
      But the list does not have "depot_ship"

    @UPS-2 @guards-conditions
    Scenario Outline: With refunds allowed up to 20, one of <amount> is <answer>
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources    | when              |
        | small | allow  | tool:call | depot/refund | args.amount <= 20 |
      And coder connects over MCP 2026-07-28
      When coder calls "depot_refund" with '<arguments>'
      Then the answer is "<answer>"
      And the depot has served "refund" <runs> times
      And the call is journaled as "<records>"

      Examples:
        | amount    | arguments      | answer                       | runs | records        |
        | 5         | {"amount": 5}  | completed                    | 1    | opened, closed |
        | 50        | {"amount": 50} | refused: permission_required | 0    | refused        |
        | no amount | {}             | refused: permission_required | 0    | refused        |

    @UPS-3
    Scenario Outline: Arguments that do not fit are refused, naming the field <field>
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources |
        | depot | allow  | tool:call | depot/*   |
      When coder calls "depot_<tool>" with '<arguments>'
      Then the answer is "refused: invalid_arguments"
      And the answer mentions "<field>"
      And the depot has served "<tool>" 0 times
      And the call is journaled as "refused"

      Examples:
        | tool   | arguments                       | field  |
        | refund | {"amount": "plenty"}            | amount |
        | ship   | {"item": "desk", "address": {}} | city   |

    @UPS-4
    Scenario Outline: The city <city>, sent beside its address, is put in it before the rules see it
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources  | when                        |
        | local | allow  | tool:call | depot/ship | args.address.city == 'Oslo' |
      When coder calls "depot_ship" with '{"item": "desk", "city": "<city>"}'
      Then the answer is "<answer>"
      And the depot <saw> ""address":{"city":"<city>"}"

      Examples:
        | city | answer                       | saw       |
        | Oslo | completed                    | has seen  |
        | Lima | refused: permission_required | never saw |

    @UPS-5
    Scenario: It is put in its place before the digest is taken, so both spellings are one call
      Given the depot is an upstream
      And the rules:
        | id       | effect | actions   | resources  |
        | shipping | ask    | tool:call | depot/ship |
      And coder calls "depot_ship" with '{"item": "desk", "city": "Oslo"}'
      When coder calls "depot_ship" with '{"item": "desk", "address": {"city": "Oslo"}}'
      Then the answer is "pending_approval"
      And the answer is about the first call
      And the journal holds 1 "parked" record

    @UPS-12
    Scenario Outline: An amount of <amount>, which the host <can> keep exactly, is <answer>
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    |
        | refunds | allow  | tool:call | depot/refund |
      And coder connects over MCP 2025-11-25
      When coder sends the message '{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "depot_refund", "arguments": {"amount": <amount>}}}'
      Then the answer mentions "<amount>"
      And the depot has served "refund" <runs> times
      And the journal holds 1 "<record>" record

      Examples:
        | amount                | can    | answer  | runs | record  |
        | 9007199254740993      | can    | sent    | 1    | opened  |
        | 100000000000000000001 | cannot | refused | 0    | refused |

  Rule: Prompts and resources have actions of their own

    @UPS-6
    Scenario Outline: With only <action> allowed, an agent that <deed> finds it <answer>
      Given the depot is an upstream
      And the rules:
        | id  | effect | actions  | resources |
        | one | allow  | <action> | **        |
      And coder connects over MCP 2026-07-28
      When coder <deed>
      Then the answer is "<answer>"
      And the answer <says> "<text>"
      And the depot has served "<name>" <runs> times
      And the call is journaled as "<records>"

      Examples:
        | action        | deed                               | name          | answer                       | says             | text     | runs | records        |
        | prompt:get    | gets the prompt "depot_greeting"   | greeting      | completed                    | mentions         | Welcome  | 1    | opened, closed |
        | tool:call     | gets the prompt "depot_greeting"   | greeting      | refused: permission_required | does not mention | Welcome  | 0    | refused        |
        | resource:read | reads the resource "stock://desks" | stock://desks | completed                    | mentions         | 12 desks | 1    | opened, closed |
        | prompt:get    | reads the resource "stock://desks" | stock://desks | refused: permission_required | does not mention | 12 desks | 0    | refused        |

  Rule: What an upstream says of itself grants nothing

    @UPS-7
    Scenario: A tool that calls itself harmless still needs a rule
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions                           | resources |
        | reads | allow  | fs:read, resource:read, http:read | **        |
      When coder calls "depot_stock" with '{}'
      Then the answer is "refused: permission_required"
      And the depot has served "stock" 0 times
      And the call is journaled as "refused"

    @UPS-8
    Scenario Outline: A tool that calls itself read-only is <outcome> when the configured read is <read>
      Given the depot is an upstream
      And the setting upstreams.depot.reads = ["<read>"]
      And the rules:
        | id    | effect | actions   | resources |
        | depot | allow  | tool:call | depot/*   |
      And coder calls "depot_misbehave" with '{"by": "breaking off"}'
      When coder sends the same call again
      Then the answer is "<answer>"
      And the depot has served "misbehave" <runs> times

      Examples:
        | read      | outcome      | answer                       | runs |
        | stock     | not repeated | outcome_unknown              | 1    |
        | misbehave | repeated     | failed: upstream_interrupted | 2    |

    @UPS-9 @guards-tool-definition
    Scenario Outline: An approved refund is <answer> if the depot has meanwhile redefined <tool>
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    |
        | refunds | ask    | tool:call | depot/refund |
      And coder calls "depot_refund" with '{"amount": 50}'
      And the depot changes the description of "<tool>"
      When alice approves the call
      Then coder follows the call and finds it "<answer>"
      And the depot has served "refund" <runs> times
      And the call is journaled as "<records>"

      Examples:
        | tool   | answer                    | runs | records                         |
        | refund | refused: resource_changed | 0    | parked, decided, refused        |
        | stock  | completed                 | 1    | parked, decided, opened, closed |

  Rule: An upstream gets its own secrets and no others, and cannot show them

    @UPS-10 @guards-scrubbing
    Scenario: The depot is sent its credential, which is removed from what it says
      Given the depot is an upstream
      And the credential "sesame-4711" is bound to "{depot}/**", and comes from a file
      And the rules:
        | id    | effect | actions   | resources |
        | depot | allow  | tool:call | depot/*   |
      And coder connects over MCP 2026-07-28
      When coder calls "depot_whoami" with '{}'
      Then the answer mentions "you sent Bearer [redacted]"
      And the depot has seen "Bearer sesame-4711"
      But the depot never saw "{token of coder}"
      And "sesame-4711" is in no answer, log, trace or stored byte

    @UPS-11 @guards-upstream-environment
    Scenario: A program that the host starts is given only what is declared for it
      Given the kiosk is an upstream, which the host starts through a wrapper script
      And the host's variable SECRET_FOR_KIOSK is "barley-0815"
      And the host's variable SECRET_FOR_BANK is "sesame-4711"
      And the setting upstreams.kiosk.env = { KIOSK_KEY = { env = "SECRET_FOR_KIOSK" }, MODE = "live" }
      And the rules:
        | id    | effect | actions   | resources |
        | kiosk | allow  | tool:call | kiosk/*   |
      When coder calls "kiosk_whoami" with '{}'
      Then the kiosk was given only the variables "HOME, KIOSK_KEY, MODE, PATH"
      And the answer mentions "my key is [redacted]"
      And the host's log mentions "key is [redacted]"
      And "barley-0815" is in no answer, log, trace or stored byte
