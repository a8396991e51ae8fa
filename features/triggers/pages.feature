Feature: The console shows what each run did
  Threat: nobody can tell what unattended work did, or a model's words act on the person who reads them.
  Limit: the pages only show. A run is paused or cancelled over REST or from the command line.

  Background:
    Given the rules:
      | id     | effect | actions    | resources |
      | models | allow  | model:call | *         |
      | notes  | ask    | fs:write   | notes/**  |
    And the seats:
      | name | api    | max_output_tokens | price.input | price.output |
      | fast | openai | 1000              | 2           | 10           |
    And each triggered run's model writes the cell `await ctx.call("write_file", {path: "notes/a.md", content: "tidy"}); console.log("<i>" + 6 * 7 + "</i>"); ctx.done("Tidied.")`
    And the triggers:
      | name   |
      | deploy |
    And the webhook "msg_1" is delivered to "deploy", saying <img src=x>
    And the triggered runs are "waiting"

  @TRG-20
  Scenario: A waiting run leads to the call that it waits for
    Given alice signs in to the console
    And alice opens "/console/runs" in a browser
    And alice follows the console's link to the first run
    When alice follows the console's link to the first call
    Then the console shows "notes/a.md"
    And the console offers "Approve once"

  @TRG-21 @needs-sandbox
  Scenario: A finished run shows its cells, calls, cost and verdict, with all their text as text
    Given alice approves what the triggered run waits for
    And the triggered runs are "accepted"
    And audrey signs in to the console
    And audrey opens "/console/runs" in a browser
    When audrey follows the console's link to the first run
    Then the console shows "started by trigger deploy"
    And the console shows "Task Tidy the notes."
    And the console shows "<img src=x>"
    And the console shows "Cell await ctx.call("
    And the console shows "Output <i>42</i>"
    And the console shows "write_file Completed"
    And the console shows "0.00022 usd"
    And the console shows "The evaluator check accepted the work"
    And the console names the snapshot that the triggered run's verdict is about

  @TRG-22
  Scenario: Runs are not shown to someone who has not signed in
    When nobody opens "/console/runs" in a browser
    Then the console offers "Sign in"
    And the console does not show "Tidy the notes."
