Feature: Candidates are compared only on whole evidence
  Threat: a runtime is chosen on a control that was never shown, or on results of different tests.
  Limit: results are not signed. Whoever can rewrite one can rewrite its evidence too.

  Background:
    Given the packet is run against "reference"
    And the packet is run against "transcript"

  Rule: A profile says which controls count

    @PKT-7
    Scenario: For unattended writes, the runtime that repeats an effect is told its least missing work
      When someone runs `lictor packet compare --profile unattended-writes transcript reference`
      Then the command exits with status 0
      And the output mentions "reference fits: 12 of 12"
      And the output mentions "transcript does not fit: 11 of 12"
      And the output mentions "Store each call's reply as it arrives"
      And the output mentions "Winner: reference"

    @PKT-8
    Scenario: For a read-only assistant both fit, so neither wins
      When someone runs `lictor packet compare --profile read-only-assistant transcript reference`
      Then the command exits with status 1
      And the output mentions "transcript fits: 7 of 7"
      And the output mentions "No winner: these fit equally"

    @PKT-9
    Scenario Outline: A team's own profile is used, unless it has a mistake
      Given the profile "ours.toml" is:
        """
        name = "ours"
        required = [<required>]
        """
      When someone runs `lictor packet compare --profile ours.toml transcript reference`
      Then the command exits with status <status>
      And the output mentions "<words>"

      Examples:
        | required               | status | words                     |
        | "approval", "recovery" | 0      | Winner: reference         |
        | "approval"             | 1      | transcript fits: 1 of 1   |
        | "aproval"              | 2      | unknown variant `aproval` |
        |                        | 2      | requires nothing          |

  Rule: With incomplete evidence there is no winner

    @PKT-10
    Scenario: A rival's controls were not shown
      Given the packet is run against "idle", which is the command `sh -c "echo All passed."`
      When someone runs `lictor packet compare reference transcript idle`
      Then the command exits with status 1
      And the output mentions "idle is unproven: 0 of 12"
      And the output mentions "No winner: the evidence is incomplete for idle"

    @PKT-11
    Scenario: The evidence behind a result has been changed
      Given the file "reference/evidence/office.jsonl" holds "nothing"
      When someone runs `lictor packet compare reference transcript`
      Then the command exits with status 1
      And the output mentions "evidence that is gone or changed: office.jsonl"
      And the output mentions "No winner: the evidence is incomplete for reference"

    @PKT-12
    Scenario: The results are from different versions of the packet
      Given the result of "transcript" is from version 99 of the packet
      When someone runs `lictor packet compare --json reference transcript`
      Then the command exits with status 1
      And the output mentions '"winner": null'
      And the output mentions "different versions of the packet"
