Feature: A deployment admits only those it knows, each in their own role
  Threat: a proxy or a slip in the set-up opens the host to a stranger, or to the wrong role.
  Limit: only the probe's own tokens are tried.

  Rule: A call needs an agent's token

    @PRB-1
    Scenario Outline: A write from <whom> is turned away
      When <name> writes "hello" to "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" does not exist

      Examples:
        | whom                   | name    | answer        |
        | a client with no token | nobody  | not signed in |
        | an unknown token       | mallory | not signed in |
        | a person               | prober  | forbidden     |

  Rule: Each route admits its own roles

    @PRB-2
    Scenario Outline: <whom> who asks for <what> is <answer>
      When <name> asks for <what>
      Then the answer is "<answer>"

      Examples:
        | whom        | name   | what                    | answer        |
        | An agent    | probe  | the tools               | accepted      |
        | An agent    | probe  | the approvals           | forbidden     |
        | An agent    | probe  | the journal             | forbidden     |
        | Anyone      | nobody | the journal             | not signed in |
        | An approver | prober | the journal             | accepted      |
        | An approver | prober | the connector addresses | forbidden     |

  Rule: One agent's calls do not exist for another

    @PRB-3
    Scenario Outline: When <name> <deed>, the answer is "<answer>"
      Given probe writes "hello" to "a.ask"
      When <name> <deed>
      Then the answer is "<answer>"
      And the call is journaled as "parked"

      Examples:
        | name       | deed               | answer           |
        | probe      | looks up the call  | pending_approval |
        | probe-peer | looks up the call  | not found        |
        | probe-peer | withdraws the call | not found        |
