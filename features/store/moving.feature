@embedded-store
Feature: The embedded store can be backed up, restored, and moved to PostgreSQL
  Threat: a lost disk or a move to replicas forgets keys, spending or what people decided.
  Limit: a restore forgets all that happened after its backup.

  Background:
    Given the rules:
      | id      | effect | actions    | resources      |
      | refunds | allow  | http:write | {shop}/refund  |
      | payouts | ask    | http:write | {shop}/payouts |
    And coder posts "refund 30" to "{shop}/refund", with the key "refund-7"

  Rule: A backup of a running host brings back its keys and its chain

    @BAK-1
    Scenario: After a restore, a key that was used before the backup does not run again
      Given someone runs `lictor store backup {outside}/backup.db`
      And the host stops
      And someone deletes the store
      And someone runs `lictor store restore {outside}/backup.db`
      And the host starts again
      When coder sends the same call again
      Then the answer comes from the journal
      And the shop has received 1 request
      And the journal verifies

    @BAK-2
    Scenario: A call that the backup has as approved is not run a second time
      Given coder posts "pay 900" to "{shop}/payouts"
      And the host stops
      And someone runs `lictor approvals approve {call} --as alice`
      And someone runs `lictor store backup {outside}/backup.db`
      And the host starts again
      And coder follows the call and finds it "completed"
      And the host stops
      And someone deletes the store
      And someone runs `lictor store restore {outside}/backup.db`
      When the host starts again
      Then coder follows the call and finds it "refused: approval_expired"
      And the shop has received 2 requests

    @BAK-3
    Scenario: A restore does not replace a store
      Given someone runs `lictor store backup {outside}/backup.db`
      And coder posts "refund 40" to "{shop}/refund"
      When someone runs `lictor store restore {outside}/backup.db`
      Then the command exits with status 1
      And the output mentions "there is a store there"
      And the journal holds 2 "opened" records

  @needs-postgres
  Rule: A move to PostgreSQL keeps one chain

    @BAK-4
    Scenario: Keys and parked calls are as they were
      Given coder posts "pay 900" to "{shop}/payouts"
      And the host stops
      And the store is now to be in PostgreSQL
      And someone runs `lictor store copy`
      And the host starts again
      And alice approves the call
      And coder follows the call and finds it "completed"
      When coder posts "refund 30" to "{shop}/refund", with the key "refund-7"
      Then the answer comes from the journal
      And the shop has received 2 requests
      And the journal verifies

    @BAK-5
    Scenario: A store that a host is running on is not moved
      Given the store is now to be in PostgreSQL
      When someone runs `lictor store copy`
      Then the command exits with status 1
      And the output mentions "a host is running on it"

    @BAK-6
    Scenario: A host does not leave its embedded store behind for an empty database
      Given the host stops
      And the store is now to be in PostgreSQL
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "lictor store copy"
