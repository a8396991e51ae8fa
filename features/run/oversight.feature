@needs-bubblewrap
Feature: People keep control of a command that is running
  Threat: a long run keeps a permission that was taken away, or waits for a person who was never told.
  Limit: a change takes up to a second to be noticed, and a command has two more to stop.

  Rule: An approval reaches a run from anywhere

    @CRN-16 @needs-curl
    Scenario: With no host running, the operator is told how to approve, and the request goes on
      Given the rules:
        | id   | effect | actions   | resources |
        | shop | ask    | http:read | {shop}/** |
      And the operator starts `lictor run --agent coder -- curl -sf {shop}/a`
      And the run says "waits for approval"
      And the shop has received 0 requests
      When the operator approves as the run says to
      Then the run ends with status 0
      And the shop has received 1 request

    @CRN-17 @needs-curl
    Scenario: Beside a host, an approval that came too late serves the next run, once
      Given the rules:
        | id   | effect | actions    | resources |
        | shop | ask    | http:write | {shop}/** |
      And the setting proxy.approval_wait = "0s"
      And the host starts
      And the operator starts `lictor run --agent coder -- curl -sf -d desk {shop}/orders`
      And the run ends with status 22
      And the operator approves as the run says to
      When someone runs `lictor run --agent coder -- curl -s -d desk {shop}/orders {shop}/orders`
      Then the output mentions "1 call needed approval"
      And the shop has received 1 request
      And the journal verifies

    @CRN-18 @needs-curl
    Scenario: A run carries out its own approved tool call
      Given the rules:
        | id    | effect | actions  | resources |
        | read  | allow  | fs:read  | **        |
        | write | ask    | fs:write | **        |
      And the file "call" holds '{"path": "made", "content": "hello"}'
      And the operator starts `lictor run --agent coder -- sh -c 'curl -s --oauth2-bearer $LICTOR_TOKEN -d @call $LICTOR_URL/v1/tools/write_file; until test -e made; do sleep 0.1; done'`
      And the run prints "pending_approval"
      When the operator approves as the run says to
      Then the run ends with status 0
      And the file "made" holds "hello"

  Rule: Withdrawing a permission ends the command, and it says why

    @CRN-19 @guards-run-reload
    Scenario: An edit that hides a file ends it
      Given the rules:
        | id   | effect | actions | resources |
        | read | allow  | fs:read | **        |
      And the file "plans/a" holds "contents"
      And the operator starts `lictor run --agent coder -- sleep 600`
      And 1 `sleep` process is running in the workspace
      When the run's configuration file is saved with the rules:
        | id    | effect | actions | resources |
        | read  | allow  | fs:read | **        |
        | plans | deny   | fs:read | plans/**  |
      Then the run ends with status 143
      And the output mentions "A permission was withdrawn"
      And 0 `sleep` processes are running in the workspace

    @CRN-20 @needs-curl
    Scenario: An edit that only allows more takes effect, and the command goes on
      Given the rules:
        | id   | effect | actions | resources |
        | read | allow  | fs:read | **        |
      And the operator starts `lictor run --agent coder -- sh -c 'until curl -sf {shop}/a; do echo refused; sleep 0.3; done'`
      And the run prints "refused"
      When the run's configuration file is saved with the rules:
        | id   | effect | actions   | resources |
        | read | allow  | fs:read   | **        |
        | shop | allow  | http:read | {shop}/** |
      Then the run ends with status 0
      And the shop has received 1 request

    @CRN-21
    Scenario: A found file that is edited counts only once it is trusted again
      Given no configuration is named
      And the file "plans/a" holds "contents"
      And the file "lictor.toml" holds 'agents.coder = {}'
      And someone runs `lictor trust`
      And the operator starts `lictor run --agent coder -- sleep 600`
      And 1 `sleep` process is running in the workspace
      And the file "lictor.toml" is changed to 'agents.other = {}'
      And the run says "the old configuration stays in force"
      And 1 `sleep` process is running in the workspace
      When someone runs `lictor trust`
      Then the run ends with status 143
      And the output mentions "coder is no longer configured"

    @CRN-22
    Scenario: Suspending the agent ends it
      Given the operator starts `lictor run --agent coder -- sleep 600`
      And 1 `sleep` process is running in the workspace
      When someone runs `lictor agents suspend coder --as olga`
      Then the run ends with status 143
      And the output mentions "suspended"
