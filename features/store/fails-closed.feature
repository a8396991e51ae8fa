Feature: If the books cannot be kept, nothing runs
  Threat: a full disk or a stuck store lets calls through unrecorded.
  Limit: while the store is down the host is of no use, and its refusals are only counted.

  @embedded-store
  Rule: A full disk refuses calls and loses nothing

    @STO-1 @needs-linux @guards-fail-closed
    Scenario: With the disk full, an allowed call is refused
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the host's disk is full
      When coder posts "refund 30" to "{shop}/refund"
      Then the answer is "refused: store_unavailable"
      And the shop has received 0 requests
      And the journal holds 0 "opened" records

    @STO-2 @needs-linux
    Scenario: Once there is room, the refused call goes through, and the earlier records are whole
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And the host's disk is full
      And coder posts "refund 40" to "{shop}/refund", with the key "refund-8"
      And the host's disk has room again
      When coder sends the same call again
      Then the answer is "completed"
      And the answer does not come from the journal
      And the shop has received 2 requests
      And the first call is journaled as "opened, closed"
      And the journal holds 1 "refusals_counted" record
      And the journal verifies

    @STO-3 @needs-linux
    Scenario: An outcome that met a full disk is not reported as done until it is recorded
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And the host's disk is full
      And the shop releases its answers
      And the answer on the line is "outcome_unknown"
      When the host's disk has room again
      Then the call is journaled as "opened, closed"
      And coder follows the call and finds it "completed"
      And the shop has received 1 request

    @STO-4 @needs-linux
    Scenario Outline: A host whose disk <state> says that it is <outcome>
      Given the host's disk is full
      And the host's disk <state>
      When nobody requests "GET /readyz"
      Then the HTTP status is <status>

      Examples:
        | state          | outcome   | status |
        | is full        | not ready | 503    |
        | has room again | ready     | 200    |

  Rule: A store that does not answer refuses calls too

    @STO-5 @guards-fail-closed
    Scenario: With the store locked by another program, an allowed call is refused
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And another program locks the store
      When coder posts "refund 30" to "{shop}/refund"
      Then the answer is "refused: store_unavailable"
      And the shop has received 0 requests
      And the journal holds 0 "opened" records

    @STO-6
    Scenario: Once the lock is gone, the refused call runs once
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And another program locks the store
      And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      And that program lets go of the store
      When coder sends the same call again
      Then the answer is "completed"
      And the shop has received 1 request
      And the call is journaled as "opened, closed"
      And the journal verifies

  Rule: A store that has gone refuses calls too

    @STO-7
    Scenario: Once the store is deleted, a call that worked before is refused
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And coder posts "refund 30" to "{shop}/refund"
      And someone deletes the store
      When coder sends the same call again
      Then the answer is "refused: store_unavailable"
      And the shop has received 1 request
