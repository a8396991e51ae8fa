Feature: A schedule fires once for each of its times
  Threat: a restart, a second host or a change of the clocks has unattended work done twice, or
  dropped without a trace.
  Limit: a schedule trusts the machine's clock, and fires only while `lictor serve` runs.

  An expression of seven fields has a second before the usual five, and a year after them. Each run
  here waits for an approval, and so stays under way.

  Background:
    Given the rules:
      | id     | effect | actions    | resources |
      | models | allow  | model:call | *         |
      | notes  | ask    | fs:write   | notes/**  |
    And the seats:
      | name | api    | max_output_tokens | price.input | price.output |
      | fast | openai | 1000              | 2           | 10           |
    And each triggered run's model writes the cell `await ctx.call("write_file", {path: "notes/a.md", content: "tidy"}); console.log("<i>" + 6 * 7 + "</i>"); ctx.done("Tidied.")`

  Rule: One time, one fire

    @TRG-11
    Scenario: Two hosts, and a crash, fire nothing twice
      Given the triggers:
        | name | cron        | overlap |
        | tick | * * * * * * | queue   |
      And a second host starts on the same store
      And the trigger fires 2 more times, and never twice for one time
      When the host is killed and starts again
      Then the trigger fires 2 more times, and never twice for one time

    @TRG-12
    Scenario: A fire is skipped while the last run is under way
      Given the triggers:
        | name | cron        |
        | tick | * * * * * * |
      When the host starts
      Then the trigger's first skip is journaled as "overlap"
      And the triggered runs are "waiting"

    @TRG-13
    Scenario: A time that the clock has passed once does not come again when it goes back
      Given the triggers:
        | name   | cron             | missed |
        | yearly | 0 0 0 1 1 * 2098 | all    |
      And a host last kept the trigger "yearly" at 2099-01-01T00:00:00Z, and was killed
      When the host starts again
      Then the trigger's schedule runs out, having fired for ""

    @TRG-14
    Scenario Outline: A schedule for <case>
      Given the triggers:
        | name    | cron   | time_zone    | missed |
        | nightly | <cron> | Europe/Paris | all    |
      And a host last kept the trigger "nightly" at 2025-01-01T00:00:00Z, and was killed
      When the host starts again
      Then the trigger's schedule runs out, having fired for "<fires>"

      Examples:
        | case                                             | cron                   | fires                                                            |
        | 02:30 fires at 03:00 when that hour is left out  | 0 30 2 29-31 3 * 2025  | 2025-03-29T01:30:00Z, 2025-03-30T01:00:00Z, 2025-03-31T00:30:00Z |
        | 02:30 fires once when that hour comes twice      | 0 30 2 25-27 10 * 2025 | 2025-10-25T00:30:00Z, 2025-10-26T00:30:00Z, 2025-10-27T01:30:00Z |
        | 02:30 and 14:30 does not double the first either | 0 30 2,14 26 10 * 2025 | 2025-10-26T00:30:00Z, 2025-10-26T13:30:00Z                       |

    @TRG-15
    Scenario Outline: The listing shows the fires of "<cron>" as the clocks go <way>
      Given the triggers:
        | name    | cron   | time_zone        |
        | nightly | <cron> | America/New_York |
      When someone runs `lictor triggers --from <from> --count 2 --json`
      Then the answer gives "triggers.0.next" as "<fires>"

      Examples:
        | cron       | way     | from                 | fires                                                |
        | 30 2 * * * | forward | 2027-03-14           | 2027-03-14T03:00:00-04:00, 2027-03-15T02:30:00-04:00 |
        | 30 1 * * * | back    | 2027-11-07           | 2027-11-07T01:30:00-04:00, 2027-11-08T01:30:00-05:00 |
        | 30 1 * * * | back    | 2027-11-07T06:10:00Z | 2027-11-08T01:30:00-05:00, 2027-11-09T01:30:00-05:00 |
        | 30 * * * * | back    | 2027-11-07T05:00:00Z | 2027-11-07T01:30:00-04:00, 2027-11-07T01:30:00-05:00 |

  Rule: Each trigger says what becomes of the fires that no host was there for

    @TRG-16
    Scenario Outline: Under "<missed>", <outcome> of five missed nights
      Given the triggers:
        | name    | cron               | missed   | max_catch_up |
        | nightly | 0 0 2 1-5 1 * 2025 | <missed> | <most>       |
      And a host last kept the trigger "nightly" at 2024-12-31T12:00:00Z, and was killed
      When the host starts again
      Then the trigger's schedule runs out, having fired for "<fires>"
      And the trigger's first skip is journaled as "missed", from 2025-01-01T02:00:00Z through <last>
      And the triggered runs are "<runs>"

      Examples:
        | missed | most | outcome              | fires                                      | last                 | runs            |
        | skip   |      | none is run          |                                            | 2025-01-05T02:00:00Z |                 |
        | once   |      | the last is run      | 2025-01-05T02:00:00Z                       | 2025-01-04T02:00:00Z | waiting         |
        | all    | 2    | the last two are run | 2025-01-04T02:00:00Z, 2025-01-05T02:00:00Z | 2025-01-03T02:00:00Z | waiting, queued |

    @TRG-17
    Scenario: A new trigger has no past
      Given the triggers:
        | name    | cron               | missed |
        | nightly | 0 0 2 1-5 1 * 2025 | all    |
      When the host starts
      Then the trigger's schedule runs out, having fired for ""
      And the journal holds 0 "trigger_skipped" records

  Rule: Triggers are checked at load, and follow a reload

    @TRG-18
    Scenario Outline: A trigger with <key> "<value>" keeps the host from starting
      Given the triggers:
        | name    | cron      | <key>   |
        | nightly | 0 2 * * * | <value> |
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "lictor.toml:"
      And the output mentions "<fix>"

      Examples:
        | key           | value      | fix                     |
        | agent         | codr       | did you mean            |
        | seat          | enormous   | name one of [fast]      |
        | evaluator     | opinion    | name one of [check]     |
        | evaluator     | none       | there is no default     |
        | time_zone     | Paris      | Europe/Paris            |
        | cron          | 0 25 * * * | not a cron expression   |
        | cron          | 0 2 30 2 * | never fires             |
        | replay_window | 5m         | only a webhook has this |

    @TRG-19
    Scenario: A reload adds one trigger and takes another away
      Given the triggers:
        | name   |
        | deploy |
      And the host starts
      And the triggers become:
        | name | cron        | overlap |
        | tick | * * * * * * | queue   |
      And the host is reloaded
      When the webhook "msg_1" is delivered to "deploy"
      Then the HTTP status is 404
      And the trigger fires 2 more times, and never twice for one time
