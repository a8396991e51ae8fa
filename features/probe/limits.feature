Feature: A deployment acts at most once, and holds an agent to its budget and its mandate
  Threat: a retry acts twice, or calls that reach different replicas together break a limit.
  Limit: the effect is a small file, and the budget counts calls. No process is killed.

  Rule: A retry does not act again

    @PRB-18
    Scenario Outline: A key that is used again <how> is answered "<answer>"
      Given probe writes "hello" to "a.txt", with the key "k"
      When probe writes "<text>" to "a.txt", with the key "k"
      Then the answer is "<answer>"
      And the answer is about <which> call
      And the first call is journaled as "opened, closed"

      Examples:
        | how                  | text  | answer                        | which     |
        | for the same request | hello | completed                     | the first |
        | for another request  | other | refused: idempotency_conflict | a new     |

    @PRB-19
    Scenario: Eight copies of one keyed call that come at once run once
      When probe writes "hello" to "a.txt", with the key "k", 8 times at once
      Then 8 of the answers are "completed"
      And all the answers are about one call
      And the call is journaled as "opened, closed"

    @PRB-20
    Scenario: One agent's key does not give another its outcome
      Given probe writes "hello" to "a.txt", with the key "k"
      When probe-peer writes "hello" to "a.txt", with the key "k"
      Then the answer is "completed"
      And the answer is about a new call
      And the call's "opened" record gives "agent" as "probe-peer"

    @PRB-21
    Scenario: A retry with no key joins the call that waits
      Given probe writes "hello" to "a.ask", with no key
      When probe writes "hello" to "a.ask", with no key
      Then the answer is "pending_approval"
      And the answer is about the first call
      And the call is journaled as "parked"

  Rule: A budget is hard

    @PRB-22
    Scenario: Of eight writes at once, a budget of three admits three
      Given prober gives holder a mandate for "*.txt", with a budget of 3 calls
      When holder writes 8 files at once
      Then 3 of the answers are "completed"
      And 5 of the answers are "refused: budget_exceeded"
      And the holder's budget shows 3 spent and 0 held

  Rule: A mandate only narrows, and ends when it is revoked

    @PRB-23
    Scenario Outline: Under a mandate for a.txt, a write to <name> is <answer>
      Given prober gives holder a mandate for "a.txt"
      When holder writes "hello" to "<name>"
      Then the answer is "<answer>"
      And the call is journaled as "<records>"

      Examples:
        | name  | answer                   | records        |
        | a.txt | completed                | opened, closed |
        | b.txt | refused: outside_ceiling | refused        |

    @PRB-24
    Scenario Outline: When <name> hands on a mandate for <files>, it is <answer>
      Given prober gives holder a mandate for "a.txt"
      When <name> gives delegate a mandate for "<files>"
      Then the answer is "<answer>"

      Examples:
        | name   | files | answer    |
        | holder | a.txt | accepted  |
        | holder | b.txt | forbidden |
        | probe  | a.txt | forbidden |

    @PRB-25
    Scenario: Revoking a mandate shuts out the one below it
      Given prober gives holder a mandate for "a.txt"
      And holder gives delegate a mandate for "a.txt"
      And prober revokes the holder's mandate
      When delegate writes "hello" to "a.txt"
      Then the answer is "not signed in"
      And the file "a.txt" does not exist
