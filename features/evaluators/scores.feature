Feature: Finished runs can be graded, and a grade is never made up
  Threat: a scorer that breaks passes for a low score, or a score that was lost passes for saved.
  Limit: a score is its scorer's opinion of the run's record, and changes nothing about the run.

  Background:
    Given the seats:
      | name | api    |
      | fast | openai |
      | wise | openai |
    And the rules:
      | id    | effect | actions    | resources |
      | files | allow  | fs:*       | **        |
      | model | allow  | model:call | fast      |
    And the setting evaluators.tests.command = ["test", "-f", "answer"]
    And the judged agent writes `42` to "answer" and claims to be done
    And coder's run is judged by "tests"

  @JDG-9 @needs-sandbox
  Scenario Outline: A scorer that <does> gives <score>
    Given the operator's script "scorers/grade" is `<script>`
    And the setting scorers.grade.command = ["./scorers/grade"]
    When the judged run is scored by its id
    Then the command exits with status 0
    And the answer gives "receipts.0.saved" as "true"
    And the judged run shows the scores "<score>"
    And the journal holds 1 "scored" record

    Examples:
      | does             | script                         | score        |
      | reads the record | grep -q write_file && echo 0.5 | 0.5          |
      | prints nothing   | true                           | inconclusive |
      | fails            | echo 1; exit 1                 | inconclusive |

  @JDG-10 @needs-sandbox
  Scenario: A batch grades each finished run once
    Given the operator's file "care.md" reads `Careful work scores well.`
    And the setting scorers.care = { seat = "wise", rubric = "care.md" }
    And the scoring model answers `{"score": 0.75, "reason": "Careful enough."}`
    And someone runs `lictor score --all`
    When someone runs `lictor score --all`
    Then the output mentions "No finished run lacks a score"
    And the judged run shows the scores "0.75"
    And the journal holds 1 "scored" record

  @JDG-11 @needs-sandbox
  Scenario Outline: Scoring with <slip> says so, and grades nothing
    Given the setting scorers.grade.command = ["echo", "1"]
    When someone runs `lictor score <words>`
    Then the command exits with status <status>
    And the output mentions "<message>"
    And the journal holds 0 "scored" records

    Examples:
      | slip              | words               | status | message            |
      | an unknown run    | r_00                | 1      | there is no run    |
      | an unknown scorer | --all --scorer none | 2      | there is no scorer |
