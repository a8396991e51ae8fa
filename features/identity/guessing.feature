Feature: Failed sign-ins are limited
  Threat: someone guesses tokens, or fails on purpose to lock others out.
  Limit: each host process counts for itself. At an address with too many failures, tokens of fewer
  than 32 characters are checked four times a second for each length, so the holder of one waits
  there too, and a flood of that length can turn them away. Longer tokens are never held up, so they
  must be random.

  Background:
    Given the setting sign_in.failures_per_minute = 1

  Rule: An address that keeps failing is told to wait, and its neighbours are not

    @IDN-18 @guards-sign-in-limit
    Scenario Outline: After mallory's failure, a second one at <door> is told to wait
      Given mallory tries to sign in at REST
      And all of those sign-ins got the status 401
      And the host is reloaded
      When mallory tries to sign in at <door>
      Then the HTTP status is 429
      And the sign-in's answer says how many seconds to wait

      Examples:
        | door |
        | REST |
        | MCP  |

    @IDN-19
    Scenario Outline: While mallory is limited, <who> at the same address gets <status>
      Given the host trusts the issuer
      And tester has a JWT that has just expired
      And the setting people.sam = { roles = ["auditor"], token = { command = ["echo", "short-one"] } }
      And sam signs in with the token "short-one"
      And mallory signs in with the token "guess-001"
      And mallory tries to sign in at REST 15 times
      And some of those sign-ins got the status 429
      When <name> tries to sign in at REST
      Then the HTTP status is <status>

      Examples:
        | who                          | name   | status |
        | an agent                     | coder  | 200    |
        | a person                     | alice  | 200    |
        | a person with a short token  | sam    | 200    |
        | an agent with an expired JWT | tester | 401    |
        | a client with no token       | nobody | 401    |

  Rule: Only a trusted proxy may say whom it forwards for

    @IDN-20
    Scenario Outline: With <proxies> trusted, a second failure forwarded for <hops> gets <status>
      Given the setting sign_in.trusted_proxies = <proxies>
      And mallory tries to sign in at REST, forwarded for "192.0.2.1"
      When mallory tries to sign in at REST, forwarded for "<hops>"
      Then the HTTP status is <status>

      Examples:
        | proxies         | hops                 | status |
        | []              | 192.0.2.2            | 429    |
        | ["127.0.0.1"]   | 192.0.2.2            | 401    |
        | ["127.0.0.1"]   | 192.0.2.1            | 429    |
        | ["127.0.0.0/8"] | 192.0.2.2, 192.0.2.1 | 429    |
