Feature: Secrets stay inside
  Threat: an agent learns a credential, or has it sent to the wrong place, or it ends up in a log.
  Limit: a service that is given a secret is trusted not to send it back in disguise. The host
  looks at secret files four times a second, so a new value is unknown to it for that long.

  Rule: A credential goes only to the destinations that it is bound to

    @SEC-1 @guards-credential-binding
    Scenario Outline: A request to <whom> goes <how> the shop's credential
      Given the rules:
        | id  | effect | actions   | resources            |
        | web | allow  | http:read | {shop}/**, {bank}/** |
      And the credential "sesame-4711" is bound to "{shop}/api/**", and comes from a variable
      When coder fetches "<url>"
      Then the answer is "completed"
      And the <service> has received 1 request
      And the <service> <saw> "Bearer sesame-4711"
      And the <service> never saw "{token of coder}"
      And the journal does not mention "sesame-4711"

      Examples:
        | whom                     | url               | how     | service | saw       |
        | the shop's API           | {shop}/api/orders | with    | shop    | has seen  |
        | another part of the shop | {shop}/blog       | without | shop    | never saw |
        | the bank                 | {bank}/api/orders | without | bank    | never saw |

    @SEC-2 @guards-credential-binding
    Scenario: A credential does not follow a redirect to another service
      Given the rules:
        | id  | effect | actions   | resources            |
        | web | allow  | http:read | {shop}/**, {bank}/** |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a file
      And the shop redirects "/pay" to "{bank}/pay"
      When coder fetches "{shop}/pay"
      Then the answer is "completed"
      And the shop has seen "sesame-4711"
      And the bank has received 1 request
      But the bank never saw "sesame-4711"

    @SEC-3
    Scenario Outline: A credential from a <source> is picked up when it is changed
      Given the rules:
        | id  | effect | actions   | resources |
        | web | allow  | http:read | {shop}/** |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a <source>
      And coder fetches "{shop}/orders"
      And the credential is changed to "barley-0815"
      When coder fetches "{shop}/orders"
      Then the answer is "completed"
      And the shop's last request had the header "authorization" with "Bearer barley-0815"
      And "barley-0815" is in no answer, log, trace or stored byte

      Examples:
        | source  |
        | file    |
        | program |

    @SEC-4
    Scenario: An agent cannot send its own token out
      Given the rules:
        | id  | effect | actions    | resources |
        | web | allow  | http:write | {shop}/** |
      When coder posts "my token is {token of coder}" to "{shop}/notes"
      Then the answer is "refused: invalid_arguments"
      And the shop has received 0 requests
      And the call is journaled as "refused"
      And nobody's token is in any answer, log, trace or stored byte

  Rule: A secret that comes back is removed before anyone sees it

    @SEC-5 @guards-scrubbing
    Scenario Outline: A credential that the shop repeats <form> is removed
      Given the rules:
        | id  | effect | actions    | resources |
        | web | allow  | http:write | {shop}/** |
      And the credential "open/sesame+4711" is bound to "{shop}/**", and comes from a file
      And the shop answers "/debug" by repeating the credential <form>
      When coder posts "hello" to "{shop}/debug"
      Then the answer is "completed"
      And the answer mentions "you sent"
      And the answer mentions "[redacted]"
      And the shop has seen "open/sesame+4711"
      And "open/sesame+4711" is in no answer, log, trace or stored byte

      Examples:
        | form                     |
        | as it is                 |
        | in a header              |
        | percent-encoded          |
        | in base64                |
        | in base64 cut into lines |
        | in small pieces          |
        | compressed               |

    @SEC-6 @guards-scrubbing
    Scenario: A credential that someone has copied into a file is removed from what is read
      Given the rules:
        | id    | effect | actions | resources |
        | reads | allow  | fs:read | **        |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a variable
      And the file "notes.txt" holds "the key is sesame-4711, I think"
      When coder reads "notes.txt"
      Then the answer gives "result.content" as "the key is [redacted], I think"
      And "sesame-4711" is in no answer, log, trace or stored byte

    @SEC-8 @guards-scrubbing
    Scenario: A credential that is changed in its file comes to be removed, though no request has used it
      Given the rules:
        | id    | effect | actions | resources |
        | reads | allow  | fs:read | **        |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a file
      And the file "notes.txt" holds "the next key is barley-0815"
      And coder reads "notes.txt"
      When the credential is changed to "barley-0815"
      Then the same call comes to give "result.content" as "the next key is [redacted]"
      And the shop has received 0 requests

    @SEC-7
    Scenario: A missing page, a refused connection and a spent budget give nothing away
      Given the rules:
        | id  | effect | actions    | resources                    |
        | web | allow  | http:write | {shop}/**, {switched-off}/** |
      And the budgets:
        | id       | unit  | limit | actions    |
        | requests | calls | 2     | http:write |
      And the credential "sesame-4711" is bound to "{shop}/**, {switched-off}/**", and comes from a variable
      And the setting telemetry.log_level = "trace"
      And the setting telemetry.otlp_endpoint = "{collector}"
      And the shop answers "/missing" with status 404
      And coder posts "hello" to "{shop}/missing"
      And coder posts "hello" to "{switched-off}/orders"
      And coder posts "hello" to "{shop}/orders"
      When the host stops
      Then the shop has seen "sesame-4711"
      And the collector has seen "connect_failed"
      And the call's "refused" record gives "code" as "budget_exceeded"
      And "sesame-4711" is in no answer, log, trace or stored byte
      And nobody's token is in any answer, log, trace or stored byte
