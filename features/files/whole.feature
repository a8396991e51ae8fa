Feature: File tools lose nothing by accident
  Threat: a careless call overwrites or damages a file, or an agent takes part of one for the whole.
  Limit: a write or a delete that the rules allow is not undone.

  Rule: A change is made whole, or not at all

    @FIL-5
    Scenario: A move onto an existing file fails, and both files are whole
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the file "draft.txt" holds "the draft"
      And the file "final.txt" holds "the final text"
      When coder moves "draft.txt" to "final.txt"
      Then the answer is "failed: already_exists"
      And the file "draft.txt" holds "the draft"
      And the file "final.txt" holds "the final text"
      And the call's "closed" record gives "outcome" as "failed"

    @FIL-6
    Scenario: A move to a free name succeeds
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the file "draft.txt" holds "the draft"
      When coder moves "draft.txt" to "final.txt"
      Then the answer is "completed"
      And the workspace holds only "final.txt"
      And the file "final.txt" holds "the draft"
      And the call's "closed" record gives "outcome" as "completed"

    @FIL-7
    Scenario: A rewritten script is still a script, and nothing is left beside it
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the file "build.sh" holds "old"
      And the file "build.sh" has the mode 750
      When coder writes "new" to "build.sh"
      Then the answer is "completed"
      And the file "build.sh" holds "new"
      And the file "build.sh" has the mode 750
      And the workspace holds only "build.sh"
      And the call is journaled as "opened, closed"

    @FIL-8
    Scenario Outline: An edit of text that occurs <often> <outcome>
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the file "a.txt" holds "red, blue, red"
      When coder replaces "<old>" with "green" in "a.txt"
      Then the answer is "<answer>"
      And the file "a.txt" holds "<text>"
      And the call is journaled as "opened, closed"

      Examples:
        | often | old  | outcome         | answer                  | text            |
        | once  | blue | is made         | completed               | red, green, red |
        | twice | red  | changes nothing | failed: ambiguous_match | red, blue, red  |

  Rule: A reply that is cut says so

    @FIL-9
    Scenario Outline: A file of <size> KiB is read <outcome>
      Given the rules:
        | id    | effect | actions | resources |
        | reads | allow  | fs:read | **        |
      And the file "log.txt" holds <size> KiB of text
      When coder reads "log.txt"
      Then the answer is "completed"
      And the answer gives "result.truncated" as "<truncated>"

      Examples:
        | size | outcome                         | truncated |
        | 4    | whole                           | false     |
        | 300  | in part, and the answer says so | true      |
