@needs-postgres
Feature: A replica that lacks what the others have does not start
  Threat: a replica with keys of its own refuses the others' mandates and links, or runs an
  approved write in another workspace.
  Limit: rules, and tokens that the configuration gives, may differ, so that they can be rolled out.

  Background:
    Given the store is in PostgreSQL

  Rule: Keys, generated tokens and the workspace are the same on every replica

    @REP-13 @guards-common-files
    Scenario: A replica without the signing key is told which file to copy
      Given the host starts
      When someone runs `LICTOR_STORE__DIR={outside}/state lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "{outside}/state/signing.key is missing. Copy that file"
      And the journal holds 1 "policy_loaded" record

    @REP-14
    Scenario: With a copy of that key, it takes a mandate that was issued elsewhere
      Given the rules:
        | id    | effect | actions  | resources |
        | files | allow  | fs:write | **        |
      And someone gives planner a mandate for "fs:write docs/**"
      And "{outside}/state" is a state directory with a copy of the host's "signing.key"
      And a second host starts with the state directory "{outside}/state"
      When planner writes "plan" to "docs/a", at the second host
      Then the answer is "completed"

    @REP-15
    Scenario: A command on a machine without the signing key signs nothing
      Given the host starts
      When someone runs `LICTOR_STORE__DIR={outside}/state lictor audit checkpoint`
      Then the output mentions "does not have the same signing key"
      And the file "../outside/state/signing.key" does not exist

    @REP-16
    Scenario: A replica with a proxy needs the same certificate authority
      Given the proxy is on
      And "{outside}/state" is a state directory with a copy of the host's "signing.key"
      When someone runs `LICTOR_STORE__DIR={outside}/state lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "{outside}/state/proxy/ca.key is missing"

    @REP-17
    Scenario: A replica that would generate tokens of its own does not start
      Given the setting agents.extra = {}
      And "{outside}/state" is a state directory with a copy of the host's "signing.key"
      When someone runs `LICTOR_STORE__DIR={outside}/state lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "the same generated token for the agent extra"

    @REP-18
    Scenario: Another directory at the same path is not the same workspace
      Given the host stops
      And the workspace is moved to "../outside/first", and an empty folder takes its place
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "does not have the same workspace"

    @REP-19
    Scenario: An operator can make a new key the one that replicas must have
      Given the host stops
      And someone runs `LICTOR_STORE__DIR={outside}/state lictor store adopt`
      And a second host starts with the state directory "{outside}/state"
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "signing.key differs"
      And the journal holds 2 "policy_loaded" records

  Rule: What ties the replicas together is kept from agents

    @REP-20
    Scenario: An agent that comes upon the database's password does not see it
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And the file "notes.txt" holds the database's password
      When coder reads "notes.txt"
      Then the answer is "completed"
      And the database's password is in no answer, log, trace or stored byte

    @REP-21
    Scenario: Replicas know their workspace by nothing that an agent can change
      Given the rules:
        | id    | effect | actions | resources |
        | files | allow  | fs:*    | **        |
      And coder writes "draft" to "notes.txt"
      And a second host starts on the same store
      When coder writes "final" to "notes.txt", at the second host
      Then the answer is "completed"
      And the workspace holds only "notes.txt"
