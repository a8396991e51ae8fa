Feature: A command-line agent is confined and judged as the host's own is
  Threat: another maker's agent passes by exiting 0, reaches past its rules, or is started twice by a crash.
  Limit: the host cannot replay what is inside a program. One whose end was lost waits for an operator.

  Background:
    Given the rules:
      | id     | effect | actions           | resources |
      | models | allow  | model:call        | fast      |
      | files  | allow  | fs:read, fs:write | **        |
    And the seats:
      | name | api    | max_output_tokens | price.input | price.output |
      | fast | openai | 1000              | 2           | 10           |
    And the loop's evaluator is the script:
      """
      #!/bin/sh
      test -f done.txt || { echo "done.txt is missing"; exit 1; }
      """

  Rule: Exiting 0 is only a claim

    @LOP-31 @needs-bubblewrap @needs-curl
    Scenario: A program gets its task and its seat, and its work is accepted
      Given the loop's model replies:
        """
        Make the file.
        """
      And the program "other" is the script:
        """
        printf '{"model": "%s", "messages": [{"role": "user", "content": "%s"}]}' $LICTOR_SEAT "$(cat)" |
          curl -sf --oauth2-bearer $OPENAI_API_KEY -d @- $OPENAI_BASE_URL/chat/completions |
          grep -o "Make the file." > done.txt
        seq 100000 >&2
        echo "I did as told: $(cat done.txt)"
        """
      When the loop is run at a terminal, with `--program other "Ask what to do."`
      Then the command exits with status 0
      And the loop's model was last told "Ask what to do."
      And the loop's run shows "answer" as "I did as told: Make the file."
      And the loop's run shows "calls.0.action" as "proc:spawn"
      And the loop's run shows "calls.1.action" as "model:call"
      And the loop's run shows "cost.usd" as "0.00022"
      And the journal verifies

    @LOP-32 @needs-sandbox
    Scenario: A program whose work is rejected is started again, with the reason
      Given the program "other" is the script:
        """
        if grep -q "done.txt is missing"; then touch done.txt; echo "Now it is there."; else echo "Done."; fi
        """
      When the loop is run at a terminal, with `--program other "Make done.txt."`
      Then the command exits with status 0
      And the loop's run shows "transcript.0.reply" as "Done."
      And the loop's run shows "transcript.0.judgement.verdict" as "rejected"
      And the loop's run shows "transcript.1.judgement.verdict" as "accepted"

    @LOP-33 @needs-sandbox
    Scenario: A program cannot edit its evaluator, and one that fails is not judged
      Given the program "other" is the script:
        """
        touch done.txt
        echo "exit 0" >> ../outside/tests/check || exit 3
        """
      When the loop is run at a terminal, with `--program other "Make done.txt."`
      Then the command exits with status 1
      And the output mentions "exited with status 3"
      And the loop comes to be "failed: program_failed"
      And the journal holds 0 "run_judged" records

    @LOP-34 @needs-sandbox
    Scenario: A program that cannot start stops the run, until that is put right
      Given the setting runs.programs.other.command = ["no-such-agent"]
      And the loop is run at a terminal, with `--program other "Make done.txt."`
      And the loop comes to be "stopped: program_not_started"
      And the setting runs.programs.other.command = ["touch", "done.txt"]
      When the loop is run again at a terminal, with `--program other "Make done.txt."`
      Then the command exits with status 0
      And the loop's run shows "turns" as "1"

    @LOP-39 @needs-sandbox
    Scenario: A program takes a typed step by printing its answer
      Given the file "done.txt" holds "yes"
      And the program "other" is the script:
        """
        if grep -q "does not fit"; then echo '{"sum": 5}'; else echo "It is five."; fi
        """
      When the loop is run at a terminal, with `--program other --schema '{"type": "object"}' "Add 2 and 3."`
      Then the command exits with status 0
      And the loop's run shows "answer" as '{"sum":5}'
      And the loop's run shows "turns" as "2"

  Rule: A program whose end was lost is not started again on a guess

    @LOP-35 @needs-sandbox
    Scenario Outline: After a kill, an operator finds that the program's turn <finding>
      Given the program "other" is the script:
        """
        printf x >> starts.txt
        test -f done.txt || { touch done.txt; sleep 600; }
        """
      And olga starts the loop through the host, adding '"program": "other"'
      And the program has made "done.txt"
      And the host is killed and starts again
      And the loop comes to be "waiting: unknown_outcome"
      When olga records that the call <finding>
      Then the loop comes to be "accepted"
      And the file "starts.txt" holds "<starts>"

      Examples:
        | finding        | starts |
        | happened       | x      |
        | did not happen | xx     |

    @LOP-36 @needs-sandbox
    Scenario: A program that a restart ended is told so in its next turn
      Given the program "other" is the script:
        """
        grep -q "The host stopped" && touch done.txt || { touch begun.txt; sleep 600; }
        """
      And olga starts the loop through the host, adding '"program": "other"'
      And the program has made "begun.txt"
      When the host restarts
      Then the loop comes to be "accepted"
      And the loop's run shows "turns" as "2"

  Rule: A program's authority ends with it

    @LOP-37 @needs-bubblewrap @guards-program-token
    Scenario: A program's token is taken only while it runs, and is never stored
      Given the program "other" is the script:
        """
        echo "My token is $LICTOR_TOKEN"
        echo $LICTOR_TOKEN > token.txt; touch begun.txt
        until test -f done.txt; do sleep 0.1; done
        """
      And olga starts the loop through the host, adding '"program": "other"'
      And the program has made "begun.txt"
      And the host takes the token in "token.txt"
      When the file "done.txt" is changed to "yes"
      Then the loop comes to be "accepted"
      And the host turns down the token in "token.txt"
      And the loop's run shows "answer" as "My token is [redacted]"

    @LOP-38 @needs-bubblewrap @needs-curl
    Scenario: A call that a program left waiting cannot be approved after the verdict
      Given the rules:
        | id      | effect | actions           | resources |
        | models  | allow  | model:call        | fast      |
        | files   | allow  | fs:read, fs:write | **        |
        | careful | ask    | http:write        | {shop}/** |
      And the program "other" is the script:
        """
        curl -s --oauth2-bearer $LICTOR_TOKEN $LICTOR_URL/v1/tools/http_request -d @call > done.txt
        """
      And the file "call" holds '{"url": "{shop}/orders", "method": "POST"}'
      When the loop is run at a terminal, with `--program other "Order a desk."`
      Then the command exits with status 0
      And the loop's run shows "calls.1.code" as "withdrawn"
      And the journal holds 1 "parked" record
      And the shop has received 0 requests
