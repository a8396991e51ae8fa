Feature: An outgoing credential may be an OAuth access token that the host renews
  Threat: a long-lived secret goes out with every request, or an agent learns it or a token.
  Limit: the last 32 tokens of each credential are removed from output; older ones are not.

  Background:
    Given the rules:
      | id  | effect | actions               | resources |
      | web | allow  | http:read, http:write | {shop}/** |
    And the host gets access tokens for "{shop}/**" from the issuer, with the secret "sesame-4711"

  Rule: A token is got when it is needed, and kept while it is good

    @IDN-13
    Scenario: Calls at once share one token, and the shop never sees the secret
      Given the issuer's next access token is "ticket-0001", good for 3600 seconds
      When coder fetches "{shop}/orders/{n}", 10 times at once
      Then 10 of the answers are "completed"
      And the issuer has been asked for an access token 1 time
      And the issuer was shown the secret "sesame-4711"
      And the shop's last request had the header "authorization" with "Bearer ticket-0001"
      But the shop never saw "sesame-4711"

    @IDN-14
    Scenario: No token is got for a call that is refused
      When coder fetches "{bank}/accounts"
      Then the answer is "refused: permission_required"
      And the issuer has been asked for an access token 0 times

    @IDN-15
    Scenario Outline: A token that <fate> is <outcome>
      Given the issuer's next access token is "ticket-0001", good for <life> seconds
      And the shop answers "/first" with status <status>
      And coder fetches "{shop}/first"
      And the issuer's next access token is "ticket-0002", good for 3600 seconds
      And 2 seconds pass
      When coder fetches "{shop}/second"
      Then the answer is "completed"
      And the shop's last request had the header "authorization" with "Bearer <token>"

      Examples:
        | fate                  | life | status | outcome  | token       |
        | is still good         | 3600 | 200    | kept     | ticket-0001 |
        | has run out           | 2    | 200    | replaced | ticket-0002 |
        | the shop has rejected | 3600 | 401    | replaced | ticket-0002 |

  Rule: Neither the secret nor a token comes out

    @IDN-16
    Scenario: Both are removed from what an agent is told
      Given the issuer's next access token is "ticket-0001", good for 3600 seconds
      And the shop answers "/debug" by repeating the credential as it is
      And the shop redirects "/old" to "{shop}/new?hint=sesame-4711"
      And coder fetches "{shop}/old"
      When coder fetches "{shop}/debug"
      Then the answer mentions "you sent Bearer [redacted]"
      And "ticket-0001" is in no answer, log, trace or stored byte
      And "sesame-4711" is in no answer, log, trace or stored byte

    @IDN-17
    Scenario Outline: When <trouble>, the call fails and nothing is sent
      Given <trouble>
      When coder posts "an order" to "{shop}/orders"
      Then the answer is "failed: credential_unavailable"
      And the answer mentions "<cause>"
      And the shop has received 0 requests
      And the call is journaled as "opened, closed"
      And "sesame-4711" is in no answer, log, trace or stored byte

      Examples:
        | trouble                                                                | cause          |
        | the issuer is down                                                     | was not issued |
        | the issuer turns the host's secret down, saying "sesame-4711 is wrong" | invalid_client |
