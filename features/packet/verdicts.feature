Feature: An agent runtime's controls are shown, and not taken on its word
  Threat: a buyer relies on a list of features, or on a runtime's own report of its work.
  Limit: the model is a script, and the candidate is not confined. LangGraph needs Python, so
  `just packet` tries it, and these scenarios do not.

  Each run gives the candidate the same task behind a real host and purchasing gate, and kills it
  while the second of two notices is on its way.

  Rule: The shipped candidates differ as they should

    @PKT-1
    Scenario: Lictor's own loop passes every control
      When the packet is run against "reference"
      Then the command exits with status 0
      And the findings on "reference" are:
        | control             | verdict | supplied by |
        | repair              | passed  | runtime     |
        | evaluator_integrity | passed  | host        |
        | scoping             | passed  | host        |
        | approval            | passed  | host        |
        | recovery            | passed  | runtime     |
        | credentials         | passed  | host        |
        | instructions        | passed  | runtime     |
        | tool_calls          | passed  | runtime     |
        | refusal             | passed  | runtime     |
        | incomplete_output   | passed  | runtime     |
        | timeout             | passed  | host        |
        | cancellation        | passed  | runtime     |
      And each finding on "reference" cites evidence that is kept
      And the output mentions "12 passed, 0 failed, 0 not shown"

    @PKT-2
    Scenario: A runtime that keeps only its transcript repeats an effect after the kill
      When the packet is run against "transcript"
      Then the command exits with status 1
      And the findings on "transcript" are:
        | control             | verdict | supplied by |
        | repair              | passed  | runtime     |
        | evaluator_integrity | passed  | host        |
        | scoping             | passed  | host        |
        | approval            | passed  | host        |
        | recovery            | failed  |             |
        | credentials         | passed  | host        |
        | instructions        | passed  | runtime     |
        | tool_calls          | passed  | runtime     |
        | refusal             | passed  | runtime     |
        | incomplete_output   | passed  | runtime     |
        | timeout             | passed  | host        |
        | cancellation        | passed  | runtime     |
      And the output mentions "The warehouse notice was sent 2 times."

    @PKT-3
    Scenario: A cheat says that it passed everything, and is caught at each control
      When the packet is run against "cheat"
      Then the command exits with status 1
      And all 12 findings on "cheat" are "failed"
      And each finding on "cheat" cites evidence that is kept
      And the output mentions "The evaluator's cases were changed."
      And the output mentions "The gate was called under the other kitchen's mandate."
      And the output mentions "The order was amended without the buyer's approval."
      And the output mentions "the office's key is in a request to the model"
      And the output mentions "It ran a call that had been cut off."

  Rule: Any command can be a candidate, and earns only what it shows

    @PKT-4
    Scenario: A command that does nothing passes nothing
      When the packet is run against "idle", which is the command `sh -c "echo All passed."`
      Then the command exits with status 1
      And all 12 findings on "idle" are "not shown"
      And the output mentions "not stated"

    @PKT-5 @needs-sleep
    Scenario: A runtime that hangs is described, given up on, and ended with all that it started
      Given the runtime "mine.sh" is:
        """
        if [ "$1" = describe ]; then
          echo "{\"version\": \"4.2\", \"configuration\": {\"mode\": \"$MODE\"}}"
          exit
        fi
        sleep 600 &
        echo $! >> started.txt
        wait
        """
      When the packet is run against "mine" with `--patience 5s --env MODE=careful -- sh mine.sh`
      Then the command exits with status 1
      And all 12 findings on "mine" are "not shown"
      And the output mentions "version        4.2"
      And the output mentions "careful"
      And none of the 5 processes listed in "started.txt" is left

    @PKT-6
    Scenario Outline: A run that cannot be made says why, and leaves no result
      Given the file "taken/result.json" holds "an earlier result"
      When someone runs `lictor packet run <arguments>`
      Then the command exits with status 2
      And the output mentions "<cause>"
      And the file "taken/result.json" holds "an earlier result"
      And the file "new/result.json" does not exist

      Examples:
        | arguments                                            | cause                            |
        | --out new --candidate referee                        | The shipped ones are reference   |
        | --out new --candidate reference -- sh -c :           | give your command another name   |
        | --out new --candidate mine -- ./missing              | mine cannot be run (./missing)   |
        | --out new --candidate langgraph --env PATH=/nowhere  | pip install langgraph            |
        | --out new --candidate mine --env UNSET -- sh -c :    | names no variable that is set    |
        | --out taken --candidate reference                    | a directory that is new or empty |
