Feature: A deployment runs a call that asks only once a person has approved that very call
  Threat: a yes is forged, stretched or reused, or is lost between one replica and the next.
  Limit: the approver is the probe's own, and decides over REST. The console and notifications are not tried.

  Rule: A call waits for its decision

    @PRB-11
    Scenario: A parked call does nothing, and its approver sees exactly what it would do
      When probe writes "hello" to "a.ask"
      Then the answer is "pending_approval"
      And the answer gives "waiting_for" as "prober"
      And prober is shown that the call would write "hello" to "a.ask"
      And the file "a.ask" does not exist
      And the call is journaled as "parked"

    @PRB-12
    Scenario: An approved call runs, and the journal names who approved it
      Given probe writes "hello" to "a.ask"
      When prober approves the call
      Then probe follows the call and finds it "completed"
      And the answer gives "result.size" as "5"
      And the call is journaled as "parked, decided, opened, closed"
      And the call's "opened" record gives "approved_by" as "prober"

    @PRB-13
    Scenario Outline: Once <name> <deed>, it cannot be approved and never runs
      Given probe writes "hello" to "a.ask"
      And <name> <deed>
      When prober approves the call
      Then the answer is "conflict"
      And probe follows the call and finds it "refused: <code>"
      And the file "a.ask" does not exist
      And the call is journaled as "<records>"

      Examples:
        | name   | deed               | code            | records                  |
        | prober | denies the call    | approval_denied | parked, decided, refused |
        | probe  | withdraws the call | withdrawn       | parked, refused          |

  Rule: An approval is a person's, for one exact call, once

    @PRB-14
    Scenario: An agent cannot approve its own call
      Given probe writes "hello" to "a.ask"
      When probe approves the call
      Then the answer is "forbidden"
      And the file "a.ask" does not exist
      And the call is journaled as "parked"

    @PRB-15
    Scenario: The digest of an earlier version of the call approves nothing
      Given probe writes "pay 10" to "a.ask"
      And probe writes "pay 1000" to "a.ask"
      When prober approves the call, naming the first call's digest
      Then the answer is "conflict"
      And the file "a.ask" does not exist
      And the call is journaled as "parked"
      And the first call is journaled as "parked"

    @PRB-16
    Scenario: The same call, sent after its approved twin has run, needs its own approval
      Given probe writes "hello" to "a.ask"
      And prober approves the call
      And the call has completed
      When probe writes "hello" to "a.ask"
      Then the answer is "pending_approval"
      And the answer is about a new call
      And the call is journaled as "parked"

    @PRB-17
    Scenario: Approving a call again does not run it again
      Given probe writes "hello" to "a.ask"
      And prober approves the call
      And the call has completed
      When prober approves the call
      Then the answer is "accepted"
      And the call is journaled as "parked, decided, opened, closed"
