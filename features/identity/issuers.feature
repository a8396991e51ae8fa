Feature: An agent may present a JWT from a configured issuer
  Threat: a token that is forged, stale or meant for another service lets a stranger act as an agent.
  Limit: the issuer is trusted to say who is which agent. A token cannot be revoked before it
  expires, except by withdrawing its key, which the host notices within five minutes by default.

  Background:
    Given the host trusts the issuer

  Rule: Only a signed, current token for this host admits anyone

    @IDN-1 @guards-jwt-audience
    Scenario Outline: A write with a JWT that <unusual> is <answer>
      Given the rules:
        | id     | effect | actions  | resources | agents |
        | writes | allow  | fs:write | **        | coder  |
      And coder has a JWT that <unusual>
      When coder requests "POST /v1/tools/write_file?wait=20" with '{"path": "a.txt", "content": "x"}'
      Then the answer is "<answer>"
      And the file "a.txt" <exists>
      And the journal holds <opened> "opened" records

      Examples:
        | unusual                      | answer        | exists         | opened |
        | is in order                  | completed     | exists         | 1      |
        | gives aud as "payroll"       | not signed in | does not exist | 0      |
        | has no aud                   | not signed in | does not exist | 0      |
        | gives iss as "elsewhere"     | not signed in | does not exist | 0      |
        | has just expired             | not signed in | does not exist | 0      |
        | has no exp                   | not signed in | does not exist | 0      |
        | starts in ten minutes        | not signed in | does not exist | 0      |
        | has a forged signature       | not signed in | does not exist | 0      |
        | uses the algorithm none      | not signed in | does not exist | 0      |
        | uses the algorithm HS256     | not signed in | does not exist | 0      |
        | uses the algorithm ES256     | not signed in | does not exist | 0      |
        | gives sub as "somebody-else" | not signed in | does not exist | 0      |
        | gives sub as "alice"         | not signed in | does not exist | 0      |

    @IDN-2
    Scenario Outline: An issuer that may vouch for one agent is <answer> when its token names <subject>
      Given the setting issuers.company.agents = { "build.bot" = "coder" }
      And coder has a JWT that gives sub as "<subject>"
      When coder tries to sign in at REST
      Then the answer is "<answer>"

      Examples:
        | subject   | answer        |
        | build.bot | accepted      |
        | tester    | not signed in |

    @IDN-3
    Scenario Outline: The agent's ceiling and a chosen claim decide: team <team> writes <path>
      Given the rules:
        | id  | effect | actions  | resources | when                 |
        | web | allow  | fs:write | **        | claims.team == 'web' |
      And the setting issuers.company.claims = ["team"]
      And the setting agents.coder.ceiling = ["fs:write src/**"]
      And coder has a JWT that gives team as "<team>"
      And coder connects over MCP 2025-11-25
      When coder writes "x" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>

      Examples:
        | team  | path      | answer                       | exists         |
        | web   | src/a.txt | completed                    | exists         |
        | sales | src/a.txt | refused: permission_required | does not exist |
        | web   | b.txt     | refused: outside_ceiling     | does not exist |

    @IDN-4
    Scenario Outline: A stream ends when its JWT expires: <stream>
      Given the host starts
      And coder has a JWT that lasts 10 seconds
      When coder <stream>
      Then the host ends the stream that the JWT opened
      And coder's JWT comes to be "not signed in"

      Examples:
        | stream                                 |
        | subscribes to the events               |
        | holds an MCP stream open with that JWT |

    @IDN-5
    Scenario: A JWT is not passed on or recorded
      Given the rules:
        | id  | effect | actions    | resources |
        | web | allow  | http:write | {shop}/** |
      And the setting telemetry.log_level = "trace"
      And coder has a JWT that is in order
      And coder posts "hello" to "{shop}/notes"
      When coder posts "my token is {token of coder}" to "{shop}/notes"
      Then the answer is "refused: invalid_arguments"
      And the shop has received 1 request
      And the shop never saw "{token of coder}"
      And coder's JWT is in no answer, log, trace or stored byte

  Rule: The host follows the issuer's keys

    @IDN-6
    Scenario: A new key works without a restart, and the old one beside it
      Given tester has a JWT that is signed with the first key
      And tester's JWT comes to be "accepted"
      And coder has a JWT that is signed with the second key
      And coder's JWT comes to be "not signed in"
      When the issuer publishes its second key
      Then coder's JWT comes to be "accepted"
      And tester's JWT comes to be "accepted"

    @IDN-7
    Scenario: A withdrawn key stops working, and ends its streams
      Given the setting issuers.company.keys_refresh = "1s"
      And the issuer publishes its second key
      And tester has a JWT that is signed with the second key
      And coder has a JWT that is signed with the first key
      And coder holds an MCP stream open with that JWT
      When the issuer withdraws its first key
      Then coder's JWT comes to be "not signed in"
      And the host ends the stream that the JWT opened
      But tester's JWT comes to be "accepted"

    @IDN-8
    Scenario: Tokens that name an unknown key do not have the issuer flooded
      Given coder has a JWT that is signed with the unpublished key
      And coder tries to sign in at REST 15 times
      When coder tries to sign in at REST 15 times
      Then all of those sign-ins got the status 401
      And the issuer has been asked for its keys fewer than 8 times

  Rule: Without keys the host admits no JWT, and says that the fault is not the agent's

    @IDN-9
    Scenario Outline: The host starts though the issuer <trouble>, and recovers with it
      Given the issuer <trouble>
      And coder has a JWT that is in order
      And coder's JWT comes to be "unavailable"
      And tester tries to sign in at REST
      When the issuer is up
      Then the answer is "accepted"
      And coder's JWT comes to be "accepted"
      And the host's log mentions "cannot fetch the keys"

      Examples:
        | trouble              |
        | is down              |
        | sends 2 MiB of keys  |
        | goes by another name |

    @IDN-10
    Scenario Outline: In an outage, with keys that last <time>, a good JWT is <answer>
      Given the setting issuers.company.keys_refresh = "1s"
      And the setting issuers.company.keys_expire_after = "<time>"
      And coder has a JWT that is in order
      And coder's JWT comes to be "accepted"
      And the issuer is down
      And the host is reloaded
      And 2 seconds pass
      When coder tries to sign in at REST
      Then the answer is "<answer>"

      Examples:
        | time | answer      |
        | 1h   | accepted    |
        | 2s   | unavailable |

  Rule: An MCP client is told where to get a token

    @IDN-11
    Scenario: The refusal leads to metadata that names the issuer
      When nobody tries to sign in at MCP
      Then the HTTP status is 401
      And the sign-in's WWW-Authenticate header has 'Bearer resource_metadata="{host}/.well-known/oauth-protected-resource/mcp"'
      And the host's OAuth metadata for MCP names the issuer
      And the host's OAuth metadata for all its routes names the issuer

    @IDN-12
    Scenario: A token that lacks a required scope is told which to get
      Given the setting issuers.company.scopes = ["tools"]
      And tester has a JWT that gives scope as "tools"
      And coder has a JWT that gives scope as "mail"
      When coder tries to sign in at MCP
      Then the HTTP status is 403
      And the sign-in's WWW-Authenticate header has 'error="insufficient_scope", scope="tools"'
      But tester's JWT comes to be "accepted"
