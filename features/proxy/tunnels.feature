Feature: A tunnel is opened only on purpose
  Threat: an agent uses a connection that nobody reads to get round the rules on requests.
  Limit: inside a tunnel nothing is judged, added or scrubbed. Only its size is journaled.

  Background:
    Given the proxy is on

  Rule: A tunnel needs a rule of its own

    @PXY-35
    Scenario: A tunnel reaches the server itself, with no credential, as one call
      Given the rules:
        | id | effect | actions     | resources         |
        | db | allow  | net:connect | {market endpoint} |
      And the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
      When coder sends "GET {market}/echo" through the proxy
      Then the proxy's client shook hands with the market itself
      And the answer mentions "you sent nothing"
      And the call is journaled as "opened, closed"
      And the call's "opened" record gives "action" as "net:connect"

    @PXY-36
    Scenario Outline: With a rule to <effect> <resources>, a tunnel to <server> is <answer>
      Given the rules:
        | id | effect   | actions     | resources   |
        | db | <effect> | net:connect | <resources> |
      When coder sends "GET <server>/healthz" through the proxy, inside a CONNECT
      Then the answer is "<answer>"
      And <count> requests reached the market

      Examples:
        | effect | resources         | server   | answer                       | count |
        | allow  | 127.0.0.1:*       | {market} | accepted                     | 1     |
        | allow  | **                | {market} | refused: permission_required | 0     |
        | deny   | {market endpoint} | {market} | refused: permission_denied   | 0     |
        | ask    | {market endpoint} | {market} | pending_approval             | 0     |
        | allow  | 127.0.0.1:*       | {host}   | refused: permission_denied   | 0     |
        | allow  | 127.0.0.1:*       | {proxy}  | refused: permission_denied   | 0     |

  Rule: A tunnel gives way to a rule on requests that was meant to apply

    @PXY-37 @guards-tunnel-precedence
    Scenario Outline: With a tunnel for <tunnel> and a rule to <effect> <requests>, the client meets <whom>
      Given the rules:
        | id   | effect   | actions     | resources           |
        | db   | allow    | net:connect | <tunnel>            |
        | web  | allow    | http:read   | https://127.0.0.1:* |
        | rule | <effect> | http:*      | <requests>          |
      When coder sends "GET {market}/admin/users" through the proxy
      Then the proxy's client shook hands with <whom>
      And the answer is "<answer>"

      Examples:
        | tunnel            | effect | requests          | whom              | answer                     |
        | {market endpoint} | deny   | {market}/admin/** | the proxy         | refused: permission_denied |
        | {market endpoint} | ask    | {market}/admin/** | the proxy         | pending_approval           |
        | 127.0.0.1:*       | deny   | **                | nobody            | refused: permission_denied |
        | 127.0.0.1:*       | allow  | {market}/**       | the proxy         | accepted                   |
        | {market endpoint} | allow  | {market}/**       | the market itself | accepted                   |
        | {market endpoint} | deny   | **                | the market itself | accepted                   |
        | 127.0.0.1:*       | deny   | {shop}/**         | the market itself | accepted                   |

  Rule: A tunnel ends with its permission, and with its host

    @PXY-38
    Scenario Outline: A tunnel breaks off when a new rule denies <actions>
      Given the rules:
        | id | effect | actions     | resources         |
        | db | allow  | net:connect | {market endpoint} |
      And coder sends "GET {market without TLS}/events" through the proxy, inside a CONNECT, over HTTP/1.0, and stays on the line
      When the host is reloaded with the rules:
        | id  | effect | actions     | resources         |
        | db  | allow  | net:connect | {market endpoint} |
        | not | deny   | <actions>   | <resources>       |
      Then the proxied answer breaks off
      And the call is journaled as "opened, closed"
      And the journal mentions "Its permission was withdrawn"

      Examples:
        | actions     | resources         |
        | net:connect | **                |
        | http:write  | {market}/admin/** |

    @PXY-39
    Scenario: A quiet tunnel does not hold up a host that is told to stop
      Given the rules:
        | id | effect | actions     | resources         |
        | db | allow  | net:connect | {market endpoint} |
      And the setting server.drain = "10m"
      And coder sends "GET {market}/events" through the proxy, and stays on the line
      When the host stops
      Then the proxied answer breaks off
      And the call is journaled as "opened, closed"
