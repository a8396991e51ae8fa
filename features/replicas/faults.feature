@needs-postgres
Feature: A paused replica or a lost database doubles nothing and loses nothing
  Threat: a machine freezes, the others take over its work, and it wakes and does that work again.
  Limit: a request that had left the replica before it froze cannot be called back. While the
  database is down, nothing runs.

  Rule: A replica that was paused past its lease undoes nothing

    @REP-9
    Scenario: A replica that wakes reports its call's outcome, and leaves its successor's call alone
      Given the store is in PostgreSQL
      And the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And a second host starts on the same store
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7", without waiting
      And the shop has received 1 request
      And the first host is paused
      And the call is journaled as "opened, unknown"
      And the shop releases its answers
      And olga records at the second host that the call did not happen
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7", at the second host
      And the call is journaled as "opened, closed"
      When the first host is allowed to go on
      Then the first call is journaled as "opened, unknown, resolved, closed"
      And the host's log mentions "has lapsed"
      And every host is ready
      And coder follows the call and finds it "completed"
      And the call is journaled as "opened, closed"
      And the shop has received 2 requests
      And the journal verifies

    @REP-10
    Scenario: A replica that wakes does not run the approved call that another has run for it
      Given the store is in PostgreSQL
      And the rules:
        | id      | effect | actions    | resources |
        | refunds | ask    | http:write | {shop}/** |
      And a second host starts on the same store
      And coder posts "refund 30" to "{shop}/refund"
      And the first host is paused
      And someone runs `lictor approvals approve {call} --as alice`
      And the call is journaled as "parked, decided, opened, closed"
      And the first host's lease lapses
      When the first host is allowed to go on
      Then the host's log mentions "has lapsed"
      And every host is ready
      And the shop has received 1 request
      And the call is journaled as "parked, decided, opened, closed"

  Rule: While the database is down nothing runs, and afterwards all goes on

    Background:
      Given the store is in a PostgreSQL server of its own
      And the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |

    @REP-11
    Scenario: A call that was refused for want of the database runs once it is back
      Given the database stops
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And the last answer was "refused: store_unavailable"
      And the shop has received 0 requests
      And the database starts again
      And every host is ready
      When coder sends the same call again
      Then the answer is "completed"
      And the shop has received 1 request
      And the database's password is in no answer, log, trace or stored byte

    @REP-12
    Scenario: A call that ends while the database is down is recorded once it is back
      Given a second host starts on the same store
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And the database crashes
      And the shop releases its answers
      And the answer on the line is "outcome_unknown"
      When the database starts again
      Then the call is journaled as "opened, closed"
      And coder follows the call and finds it "completed"
      And the shop has received 1 request
      And the journal verifies
