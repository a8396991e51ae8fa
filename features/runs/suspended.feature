Feature: A run waits for people, and goes on from where it was
  Threat: a wait loses the work so far, or the run takes another path when it is replayed.
  Limit: a run that was begun at a terminal goes on only at a terminal.

  Background:
    Given the rules:
      | id      | effect | actions           | resources |
      | models  | allow  | model:call        | fast      |
      | files   | allow  | fs:read, fs:write | **        |
      | shop    | allow  | http:write        | {shop}/** |
      | careful | ask    | fs:write          | done.txt  |
    And the seats:
      | name | api    | max_output_tokens | price.input | price.output |
      | fast | openai | 1000              | 2           | 10           |
    And the loop's evaluator is the script:
      """
      #!/bin/sh
      test -f done.txt || { echo "done.txt is missing"; exit 1; }
      """

  Rule: A decision wakes the run, in whichever process it is given

    @LOP-9 @needs-sandbox
    Scenario: An approval after a restart wakes the run
      Given the loop's model writes the cells:
        """
        await ctx.call("http_request", {url: "{shop}/orders", method: "POST", body: "hello"});
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ctx.done("Finished.");
        """
      And olga starts the loop through the host
      And the loop comes to be "waiting: approval"
      And the host is killed and starts again
      When alice approves the call
      Then the loop comes to be "accepted"
      And the shop has received 1 request
      And the loop's model has been prompted 1 time
      And the call is journaled as "parked, decided, opened, closed"

    @LOP-10 @needs-sandbox
    Scenario: A terminal waits through an approval, with no host serving
      Given the loop's model writes the cells:
        """
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ctx.done("Finished.");
        """
      And the loop is begun at a terminal
      And the loop comes to be "waiting: approval"
      And the loop's terminal is killed
      And the loop is begun again at a terminal
      And the loop's terminal shows "needs approval"
      When someone runs `lictor approvals approve {call} --as alice`
      Then the loop's terminal exits with status 0
      And the journal holds 1 "parked" record

    @LOP-11 @needs-sandbox
    Scenario: A denial that came while nothing ran reaches the cell, and nobody is asked again
      Given the setting runs.turns = 1
      And the loop's model writes the cells:
        """
        const reply = await ctx.call("write_file", {path: "done.txt", content: "yes"});
        console.log(reply.code);
        """
      And the loop is begun at a terminal
      And the loop comes to be "waiting: approval"
      And the loop's terminal is killed
      And someone runs `lictor approvals deny {call} --as alice`
      When the loop is run again at a terminal
      Then the output of the loop's turn 1 mentions "approval_denied"
      And the file "done.txt" does not exist
      And the journal holds 1 "parked" record

    @LOP-12 @needs-sandbox
    Scenario: An answer to a question wakes the run
      Given the setting runs.turns = 1
      And the loop's model writes the cells:
        """
        console.log(await ctx.call("ask_person", {question: "Which colour?"}));
        """
      And olga starts the loop through the host
      And the loop comes to be "waiting: question"
      When someone runs `lictor questions answer {call} teal --as olga`
      Then the loop comes to be "failed: turn_limit"
      And the output of the loop's turn 1 mentions "teal"

    @LOP-13 @needs-sandbox
    Scenario Outline: An unknown outcome waits until an operator finds that it <finding>
      Given the loop's model writes the cells:
        """
        await ctx.call("http_request", {url: "{shop}/orders", method: "POST", body: "hello"});
        await ctx.call("http_request", {url: "{shop}/receipts", method: "POST", body: "hello"});
        ctx.done();
        """
      And the file "done.txt" holds "yes"
      And the shop takes requests for "/orders" and hangs up without answering
      And olga starts the loop through the host
      And the loop comes to be "waiting: unknown_outcome"
      And the shop has received 1 request
      And the shop is mended
      When olga records that the call <finding>
      Then the loop comes to be "accepted"
      And the shop has received <requests> requests

      Examples:
        | finding        | requests |
        | happened       | 2        |
        | did not happen | 3        |

  Rule: A replay takes the same path, or stops

    @LOP-14 @needs-sandbox
    Scenario: The clock, the dice, a read, a refusal and calls made together are the same in a replay
      Given the loop's model writes the cells:
        """
        const send = (path) => ctx.call("http_request", {url: "{shop}/" + path, method: "POST"});
        const order = [];
        await Promise.all(["a", "b", "c"].map((path) => send(path).then(() => order.push(path))));
        const note = await ctx.call("read_file", {path: "note.txt"});
        const listing = await ctx.call("http_request", {url: "{shop}/stock"});
        const seen = [order.join(""), note.result.content, listing.code].join(" ");
        await ctx.call("write_file", {path: "done.txt", content: `${new Date().toISOString()} ${Math.random()}`});
        await ctx.call("write_file", {path: "seen.txt", content: seen});
        ctx.done();
        """
      And the file "note.txt" holds "before"
      And olga starts the loop through the host
      And the loop comes to be "waiting: approval"
      And the file "note.txt" is changed to "after"
      And the host is reloaded with the rules:
        | id      | effect | actions           | resources |
        | models  | allow  | model:call        | fast      |
        | files   | allow  | fs:read, fs:write | **        |
        | stock   | allow  | http:read         | {shop}/** |
        | closed  | deny   | http:write        | {shop}/** |
        | careful | ask    | fs:write          | done.txt  |
      When alice approves the call
      Then the loop comes to be "accepted"
      And the file "seen.txt" holds "abc before permission_required"
      And the shop has received 3 requests

    @LOP-15 @needs-sandbox @guards-run-divergence
    Scenario: A replay that diverges stops, and runs nothing further
      Given the loop's model writes the cells:
        """
        await ctx.call("http_request", {url: "{shop}/orders", method: "POST", body: "hello"});
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        await ctx.call("http_request", {url: "{shop}/receipts", method: "POST", body: "hello"});
        ctx.done("Finished.");
        """
      And olga starts the loop through the host
      And the loop comes to be "waiting: approval"
      And in the store, the loop's cell is made to say "/refunds" for "/orders"
      When alice approves the call
      Then the loop comes to be "failed: diverged"
      And the shop has received 1 request

    @LOP-16 @needs-sandbox
    Scenario: A replay that needs an erased result stops
      Given the loop's model writes the cells:
        """
        await ctx.call("http_request", {url: "{shop}/orders", method: "POST", body: "hello"});
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ctx.done("Finished.");
        """
      And olga starts the loop through the host
      And the loop comes to be "waiting: approval"
      And the payloads of the loop's finished calls are erased
      When alice approves the call
      Then the loop comes to be "failed: erased"
      And the shop has received 1 request

  Rule: An operator can steer, pause and cancel

    @LOP-17 @needs-sandbox
    Scenario: Steering reaches the model at its next turn
      Given the loop's model writes the cells:
        """
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ---
        ctx.done();
        """
      And olga starts the loop through the host
      And the loop comes to be "waiting: approval"
      And olga has the loop steered with "Keep it short."
      When alice approves the call
      Then the loop comes to be "accepted"
      And the loop's model was last told "Keep it short."
      And the loop's run shows "transcript.1.steering" as "Keep it short."
      And the journal holds 1 "run_directed" record

    @LOP-18 @needs-sandbox
    Scenario: A paused run keeps the reply that was on its way, and acts on it only once resumed
      Given the loop's model writes the cells:
        """
        await ctx.call("http_request", {url: "{shop}/orders", method: "POST", body: "hello"});
        ctx.done();
        """
      And the file "done.txt" holds "yes"
      And the provider holds back its answers
      And olga starts the loop through the host
      And the provider has received 1 request
      And olga has the loop paused
      And the provider releases its answers
      And the host restarts
      And the loop comes to be "paused"
      And the shop has received 0 requests
      When olga has the loop resumed
      Then the loop comes to be "accepted"
      And the shop has received 1 request
      And the loop's model has been prompted 1 time

    @LOP-19 @needs-sandbox
    Scenario: Cancelling a run withdraws its waiting call
      Given the loop's model writes the cells:
        """
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ctx.done("Finished.");
        """
      And the loop is begun at a terminal
      And the loop comes to be "waiting: approval"
      When olga has the loop cancelled
      Then the loop's terminal exits with status 1
      And the loop comes to be "cancelled"
      And the call is journaled as "parked, refused"
      And the file "done.txt" does not exist

    @LOP-20 @needs-sandbox
    Scenario Outline: Starting a run is <outcome> for <name>
      Given the loop's model writes the cells:
        """
        await ctx.call("write_file", {path: "done.txt", content: "yes"});
        ctx.done("Finished.");
        """
      When <name> starts the loop through the host
      Then the answer is "<outcome>"
      And the loop has <runs> runs

      Examples:
        | name  | outcome   | runs |
        | olga  | accepted  | 1    |
        | alice | forbidden | 0    |
        | coder | forbidden | 0    |
