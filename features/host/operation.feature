Feature: The host can be stopped and watched
  Threat: a routine restart leaves outcomes unknown, or trouble goes unseen.
  Limit: a call that outlasts the time allowed for draining does become unknown.

  Rule: A host that is told to stop finishes what it has begun

    @OPS-1
    Scenario: A call that is under way when the host is told to stop is answered and journaled
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", and stays on the line
      And the host is told to stop
      When the shop releases its answers
      Then the host exits cleanly
      And the answer on the line is "completed"
      And the shop has received 1 request
      And the call is journaled as "opened, closed"

    @OPS-2
    Scenario: A call that outlasts the drain is unknown at the next start
      Given the rules:
        | id      | effect | actions    | resources |
        | refunds | allow  | http:write | {shop}/** |
      And the setting server.drain = "200ms"
      And the shop holds back its answers
      And coder posts "refund 30" to "{shop}/refund", without waiting
      And the shop has received 1 request
      When the host restarts
      Then coder follows the call and finds it "outcome_unknown"
      And the shop has received 1 request
      And the call is journaled as "opened, unknown"

  Rule: Every call is counted and traced, refusals too

    @OPS-3 @guards-telemetry
    Scenario: The metrics count completed and refused calls, and name no file
      Given the rules:
        | id     | effect | actions  | resources |
        | drafts | allow  | fs:write | drafts/** |
      And coder writes "hello" to "drafts/plan.txt"
      And coder writes "hello" to "final/plan.txt"
      When olga requests "GET /metrics"
      Then the metrics count 1 "completed" call
      And the metrics count 1 "refused" call
      But the answer does not mention "plan.txt"

    @OPS-7
    Scenario: A misspelt filter is refused, and does not list every call
      Given coder writes "hello" to "plan.txt"
      When olga requests "GET /v1/calls?agnet=nobody"
      Then the HTTP status is 400
      And the answer mentions "agnet"

    @OPS-4
    Scenario: The trace that an agent's call came in is the one that its request goes out in
      Given the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      When coder fetches "{shop}/orders", in the trace "4bf92f3577b34da6a3ce929d0e0e4736"
      Then the answer is "completed"
      And the shop's last request had the header "traceparent" with "4bf92f3577b34da6a3ce929d0e0e4736"

    @OPS-5 @guards-telemetry
    Scenario: The collector is told of a refused call and its rule, and not of its contents
      Given the rules:
        | id             | effect | actions  | resources |
        | frozen-release | deny   | fs:write | **        |
      And the setting telemetry.otlp_endpoint = "{collector}"
      And coder writes "Maria Lopez" to "patients.txt"
      When the host stops
      Then the collector has seen "{call}"
      And the collector has seen "frozen-release"
      But the collector never saw "Maria Lopez"
      And the collector never saw "patients.txt"

    @OPS-6
    Scenario: A collector that is down stops no call
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And the setting telemetry.otlp_endpoint = "{switched-off}"
      When coder writes "hello" to "a.txt"
      Then the answer is "completed"
      And the file "a.txt" holds "hello"
      And the call is journaled as "opened, closed"
