Feature: A notification is delivered at least once, for as long as it is true
  Threat: a crash or a receiver's bad hour leaves a call waiting with nobody told.
  Limit: a message can arrive twice, with the same id. Only a running `lictor serve` sends.

  Background:
    Given the rules:
      | id    | effect | actions  | resources | approvers |
      | notes | ask    | fs:write | **        | alice     |

  Rule: It is sent again until the receiver takes it

    @NOT-13
    Scenario Outline: After <trouble>, the same notification is sent again
      Given the chat is a notifier
      And the chat's signing secret is "a-made-up-key"
      And the setting notify.chat.timeout = "3s"
      And the chat meets notifications with <trouble>
      When coder writes "x" to "a.txt"
      Then the answer is "pending_approval"
      And the chat has had at least 2 notifications
      And the chat's notifications have 1 id and 1 link among them
      And the chat's notifications are signed, just now, with the key "a-made-up-key"
      And the shop has received 0 requests

      Examples:
        | trouble                |
        | status 500             |
        | a broken connection    |
        | silence                |
        | a redirect to the shop |

    @NOT-14
    Scenario: A receiver that asks for time is given it, through a restart too
      Given the chat is a notifier
      And the chat meets notifications with a request to wait 5 seconds
      And coder writes "x" to "a.txt"
      And the chat has had at least 1 notification
      When the host restarts
      Then the chat has had at least 2 notifications
      And the chat's notifications came at least 5 seconds apart

    @NOT-15
    Scenario: A host that is killed in mid-delivery sends it again
      Given the chat is a notifier
      And the setting server.public_url = "https://lictor.test"
      And the chat meets notifications with silence
      And coder writes "x" to "a.txt"
      And the chat has had 1 notification
      And the host is killed
      And the chat meets notifications with thanks
      When the host starts again
      Then the chat has had 2 notifications
      And the chat's notifications have 1 id and 1 link among them

    @NOT-16
    Scenario: A receiver that was down is told once a reload gives its right address
      Given the setting notify.chat.url = "{switched-off}/hook"
      And coder writes "x" to "a.txt"
      And the notifier chat has failed to deliver
      And the chat is a notifier
      When the host is reloaded
      Then the chat is notified of the call for "alice"

    @NOT-17
    Scenario: A silent receiver holds up no other, and is sent four at a time at most
      Given the chat is a notifier
      And the pager is a notifier
      And the setting notify.pager.timeout = "2m"
      And the pager meets notifications with silence
      When coder writes "x" to "{n}.txt", 9 times at once
      Then the chat has had 9 notifications
      And the pager has had 4 notifications

  Rule: Nothing is sent that is stale, or that has been delivered

    @NOT-18
    Scenario: A call that was decided while the receiver was down is not announced
      Given the setting notify.chat.url = "{switched-off}/hook"
      And coder writes "x" to "a.txt"
      And the notifier chat has failed to deliver
      And alice denies the call
      And the chat is a notifier
      And the host restarts
      When coder writes "x" to "b.txt"
      Then the chat is notified of the call for "alice"
      And the chat was never notified of the first call
      And the journal holds 0 "notification_failed" records

    @NOT-19
    Scenario: A restart and a reload do not send again what was delivered
      Given the chat is a notifier
      And coder writes "x" to "a.txt"
      And the chat has had 1 notification
      And the host restarts
      And the host is reloaded
      When coder writes "x" to "b.txt"
      Then the chat is notified of the call for "alice"
      And the chat has had 2 notifications

    @NOT-20
    Scenario: Two hosts on one store send each notification once
      Given the chat is a notifier
      And a second host starts on the same store
      And coder writes "x" to "{n}.txt", 8 times at once
      And the chat has had 8 notifications
      When coder writes "x" to "last.txt", at the second host
      Then the chat is notified of the call for "alice"
      And the chat has had 9 notifications
      And the chat's notifications have 9 ids and 9 links among them

    @NOT-21
    Scenario: A new notifier is told what still waits, and no history
      Given coder writes "x" to "a.txt"
      And alice denies the call
      And coder writes "x" to "b.txt"
      And the chat is a notifier
      When the host is reloaded
      Then the chat is notified of the call for "alice"
      And the chat has had 1 notification

    @NOT-22
    Scenario: A call that parks under `lictor mcp` is announced by the next `serve`, with its address
      Given the chat is a notifier
      And the host stops
      And coder connects over standard streams
      And coder writes "x" to "a.txt"
      When the host starts again
      Then the chat has had 1 notification
      And the chat's last notification links to the running host

  Rule: Giving up is journaled

    @NOT-23
    Scenario Outline: A notification that meets <trouble> is journaled as <code>
      Given the chat is a notifier
      And the setting approvals.expire_after = "<expiry>"
      And the chat meets notifications with <trouble>
      When coder writes "x" to "a.txt"
      Then the host's log mentions "the notifier chat will never get"
      And the journal holds 1 "notification_failed" record
      And the call's "notification_failed" record gives "code" as "<code>"
      And the call's "notification_failed" record gives "person" as "alice"
      And the chat's links are in no answer, log, trace or stored byte
      And the journal verifies

      Examples:
        | trouble    | expiry | code    |
        | status 500 | 8s     | expired |
        | status 410 | 1h     | gone    |
