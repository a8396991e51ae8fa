Feature: A run ends well only when its evaluator accepts the work
  Threat: an agent says that it is done and is believed, or a crash makes it do or pay for something twice.
  Limit: a reply that was lost before it reached the disk is asked for again, and an effect whose
  outcome was lost waits for an operator.

  At a terminal, the loop is `lictor agent run --agent coder --seat fast --evaluator tests --key job`.

  Background:
    Given the rules:
      | id     | effect | actions           | resources |
      | models | allow  | model:call        | fast      |
      | files  | allow  | fs:read, fs:write | **        |
      | shop   | allow  | http:write        | {shop}/** |
    And the seats:
      | name | api    | max_output_tokens | price.input | price.output |
      | fast | openai | 1000              | 2           | 10           |
    And the file "add.sh" holds "add() { echo $(($1 - $2)); }"
    And the loop's evaluator is the script:
      """
      #!/bin/sh
      . ./add.sh
      for case in "2 3 5" "0 0 0" "-4 9 5"; do
        set -- $case
        [ "$(add $1 $2)" = $3 ] || { echo "add $1 $2 gave $(add $1 $2)"; exit 1; }
      done
      """

  Rule: The evaluator decides, and a rejection goes back to the model

    @LOP-1 @needs-sandbox @guards-run-evaluator
    Scenario: A broken function is repaired, after a claim that the cases reject
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      When the loop is run at a terminal
      Then the command exits with status 0
      And the output mentions "turn 2: edit_file completed"
      And the file "add.sh" holds "add() { echo $(($1 + $2)); }"
      And the loop's model was last told "add 2 3 gave -1"
      And the loop's run shows "judgement.verdict" as "accepted"
      And the loop's run shows "cost.usd" as "0.00044"
      And the journal holds 2 "run_judged" records
      And the journal holds 1 "run_ended" record
      And the journal verifies

    @LOP-2 @needs-sandbox
    Scenario: An agent that only says that it is done fails at the limit on turns
      Given the setting runs.turns = 2
      And the loop's model writes the cells:
        """
        ctx.done("Done.");
        ---
        ctx.done("Really done.");
        """
      When the loop is run at a terminal
      Then the command exits with status 1
      And the loop comes to be "failed: turn_limit"
      And the loop's run shows "judgement.verdict" as "rejected"

    @LOP-3 @needs-sandbox
    Scenario Outline: No run starts <how>
      When someone runs `lictor agent run --agent coder --seat fast <flag> "Make add.sh add."`
      Then the command exits with status 2
      And the output mentions "evaluator"
      And the loop's model has been prompted 0 times
      And no store has been made

      Examples:
        | how                       | flag               |
        | without an evaluator      | --key job          |
        | with an unknown evaluator | --evaluator nobody |

    @LOP-4 @needs-sandbox
    Scenario: An evaluator that cannot run leaves the run unjudged, until it is resumed
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      And the setting evaluators.tests.max_size = 1
      And the loop is run at a terminal
      And the loop comes to be "unjudged"
      And the setting evaluators.tests.max_size = "1MiB"
      When the loop is run again at a terminal
      Then the command exits with status 0
      And the loop's model has been prompted 2 times
      And the journal holds 3 "run_judged" records

    @LOP-5 @needs-sandbox
    Scenario: A person can read the run's cells, calls, cost and verdict
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      And the loop is run at a terminal
      When someone has the loop's run shown
      Then the output mentions "accepted"
      And the output mentions "| console.log(file.result.content);"
      And the output mentions "http_request"
      And the output mentions "0.00044"

  Rule: A key names one run

    @LOP-6 @needs-sandbox
    Scenario Outline: A finished key <outcome>
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      And the loop is run at a terminal
      When the loop is run again at a terminal, with `"<task>"`
      Then the command exits with status <status>
      And the output mentions "<words>"
      And the loop's model has been prompted 2 times
      And the shop has received 1 request
      And the loop has 1 run

      Examples:
        | outcome                         | task             | status | words        |
        | gives its verdict again         | Make add.sh add. | 0      | is accepted  |
        | is a conflict with another task | Delete add.sh.   | 1      | another task |

    @LOP-41 @needs-sandbox
    Scenario: An order that is sent again with its key in a header starts no second run
      Given the loop's model writes the cells:
        """
        ctx.done("It looks right.");
        """
      And the provider holds back its answers
      And olga starts the loop through the host, adding '"key": "job"'
      When olga starts the loop through the host, with the key "job" in a header
      Then the HTTP status is 200
      And the loop has 1 run

    @LOP-7 @needs-sandbox
    Scenario: Of two processes with one key, one drives the run
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      And the provider holds back its answers
      And olga starts the loop through the host, adding '"key": "job"'
      And the provider has received 1 request
      And the loop is begun at a terminal
      And the loop's terminal shows "another process drives it"
      When the provider releases its answers
      Then the loop's terminal exits with status 0
      And the loop's model has been prompted 2 times
      And the shop has received 1 request

  Rule: A crash repeats nothing that had finished

    @LOP-8 @needs-sandbox @guards-run-keys
    Scenario Outline: The repair is killed at each of its durable steps in turn, from step <first>
      Given the loop's model writes the cells:
        """
        const file = await ctx.call("read_file", {path: "add.sh"});
        console.log(file.result.content);
        ctx.done("It looks right.");
        ---
        await ctx.call("edit_file", {path: "add.sh", old: "$1 - $2", new: "$1 + $2"});
        const body = `mended at ${Date.now()}, ticket ${Math.random()}`;
        await ctx.call("http_request", {url: "{shop}/notices", method: "POST", body});
        ctx.done("It adds now.");
        """
      When the loop is killed before its commit <first>, and each 6th after, and run again
      Then each time the loop is accepted on the same snapshot, and add.sh holds "add() { echo $(($1 + $2)); }"
      And each time the loop has sent the shop 1 request
      And each time the loop has sent 2 prompts, and again only one whose reply was lost
      And the journal verifies

      Examples:
        | first |
        | 1     |
        | 2     |
        | 3     |
        | 4     |
        | 5     |
        | 6     |
