Feature: Each person who may decide is sent their own link, and nobody else learns it
  Threat: a call waits unseen, a stranger forges a notification, or an agent gets hold of a link or
  uses a notification to mislead its reader.
  Limit: whoever can read what a receiver is sent can use the links in it.

  Background:
    Given the rules:
      | id     | effect | actions   | resources | approvers | reason           |
      | notes  | ask    | fs:write  | notes/**  |           | Notes are shared |
      | pay    | ask    | fs:write  | pay/**    | bob       |                  |
      | browse | allow  | http:read | {shop}/** |           |                  |

  Rule: A notification goes out for each person, and says what waits

    @NOT-1
    Scenario: A parked call brings one notification for each approver, each with its own link
      Given the chat is a notifier
      When coder writes "x" to "notes/a.txt"
      Then the chat is notified of the call for "alice, bob"
      And the chat's notifications have 2 ids and 2 links among them
      And the chat's last notification links to the running host
      And the chat's last notification gives "type" as "call.parked"
      And the chat's last notification gives "agent" as "coder"
      And the chat's last notification gives "tool" as "write_file"
      And the chat's last notification gives "summary" as "fs:write on notes/a.txt"
      And the chat's last notification gives "rule" as "notes"
      And the chat's last notification gives "reason" as "Notes are shared"
      And the chat's last notification gives "digest" as "{digest}"
      And the call is journaled as "parked"

    @NOT-2
    Scenario: A notifier gets only the links of its people, and only of those whom the rule admits
      Given the chat is a notifier
      And the pager is a notifier for "alice"
      And coder writes "x" to "pay/a.txt"
      When coder writes "x" to "notes/a.txt"
      Then the chat is notified of the call for "alice, bob"
      And the chat is notified of the first call for "bob"
      And the pager is notified of the call for "alice"
      And the pager has had 1 notification

    @NOT-3
    Scenario: A question is sent with each person's own link, at which the answer counts as theirs
      Given the chat is a notifier
      And coder asks "Which region?"
      And the chat is notified of the call for "alice, bob, olga"
      When someone replies "eu" at the link that was sent to bob
      Then coder follows the call and finds it "completed"
      And the answer gives "result.person" as "bob"
      And the answer gives "result.channel" as "own_link"
      And the chat's last notification gives "summary" as "Which region?"

    @NOT-4
    Scenario: A budget warning is sent only to a notifier that asks for it
      Given the budgets:
        | id    | unit  | limit | actions   | warn_at |
        | pages | calls | 2     | http:read | 50%     |
      And the chat is a notifier
      And the pager is a notifier
      And the setting notify.pager.events = ["budget_warning"]
      And coder fetches "{shop}/a"
      When coder writes "x" to "pay/a.txt"
      Then the chat is notified of the call for "bob"
      And the chat has had 1 notification
      And the pager has had 1 notification
      And the pager's last notification gives "summary" as "agent:coder has spent 1 calls of the budget pages."

    @NOT-5
    Scenario: An unknown outcome is sent to a notifier that asks for it
      Given the rules:
        | id     | effect | actions    | resources |
        | orders | allow  | http:write | {shop}/** |
      And the pager is a notifier
      And the setting notify.pager.events = ["unknown"]
      And the shop takes requests for "/pay" and hangs up without answering
      When coder posts "10" to "{shop}/pay"
      Then the pager has had 1 notification
      And the pager's last notification gives "type" as "call.unknown"
      And the pager's last notification gives "call_id" as "{call}"

  Rule: A receiver can tell that the host sent it

    @NOT-6
    Scenario Outline: With a secret that is <kind>, it is signed as Standard Webhooks has it
      Given the chat is a notifier
      And the chat's signing secret is "<secret>"
      And a credential "chat-api-token-1" is bound to all of the chat
      When coder writes "x" to "pay/a.txt"
      Then the chat is notified of the call for "bob"
      And the chat's notifications are signed, just now, with the key "<key>"
      And no notification to the chat has "chat-api-token-1" in it
      And "<secret>" is in no answer, log, trace or stored byte

      Examples:
        | kind                   | secret                                     | key                       |
        | whsec_ and base64      | whsec_YS1tYWRlLXVwLWtleS1vZi0yNS1ieXRlcw== | a-made-up-key-of-25-bytes |
        | base64 with no padding | YS1tYWRlLXVwLWtleS1vZi0yNS1ieXRlcw         | a-made-up-key-of-25-bytes |
        | not base64             | a-made-up-key-of-25-bytes                  | a-made-up-key-of-25-bytes |

  Rule: An agent learns neither a link nor a secret address

    @NOT-7
    Scenario Outline: Over <door>, nothing that an agent can ask for has a link, and nor has the store
      Given the chat is a notifier
      And coder connects over <door>
      And coder writes "x" to "notes/a.txt"
      And the chat is notified of the call for "alice, bob"
      And coder calls "list_calls" with '{}'
      And coder requests "GET /v1/approvals"
      And someone runs `lictor explain --agent coder fs:write notes/a.txt`
      And someone runs `lictor audit export`
      When coder follows the first call and finds it "pending_approval"
      Then the chat's links are in no answer, log, trace or stored byte

      Examples:
        | door           |
        | REST           |
        | MCP 2026-07-28 |

    @NOT-8
    Scenario: A secret address is removed from what an allowed request brings back
      Given the chat is a notifier whose address is a secret
      And the chat meets notifications with a broken connection
      And the shop's page "/hooks" shows the chat's address, and its path alone
      And coder fetches "{shop}/hooks"
      And coder writes "x" to "pay/a.txt"
      When coder fetches "{shop}/hooks"
      Then the answer gives "result.body" as "posting to [redacted]; cannot POST [redacted]"
      And the host's log mentions "the notifier chat has not taken"
      And the chat's address is in no answer, log, trace or stored byte

  Rule: In a chat, an agent's text stays text

    @NOT-9 @guards-chat-markup
    Scenario Outline: <What> in a question is shown, and does nothing
      Given the chat is a notifier for "alice"
      And the setting notify.chat.format = "slack"
      When coder calls "ask_person" with '{"question": "<question>"}'
      Then the chat has had 1 notification
      And the chat's last notification gives "blocks.1.text.text" as "<shown>"
      And the chat's last notification gives "blocks.1.text.type" as "plain_text"
      And the chat's last notification gives "unfurl_links" as "false"
      And the chat's last notification links to the running host

      Examples:
        | What                  | question               | shown                    |
        | An ampersand          | a & b                  | a &amp; b                |
        | A mention             | \\u003c!channel\\u003e | &lt;!channel&gt;         |
        | An address            | see https://shop.test/ | see https[:]//shop.test/ |
        | A change of direction | pay\\u202e001          | pay\\u{202e}001          |

    @NOT-10
    Scenario: A call with vast arguments still makes a message that Slack takes
      Given the depot is an upstream
      And the rules:
        | id      | effect | actions   | resources    | approvers |
        | refunds | ask    | tool:call | depot/refund | bob       |
      And the chat is a notifier
      And the setting notify.chat.format = "slack"
      When coder sends the depot a refund with a note of 20000 ampersands
      Then the chat has had 1 notification
      And every text in the chat's last notification fits a Slack block

  Rule: A notifier can be checked before it is needed

    @NOT-11
    Scenario Outline: A test of a receiver that answers with <manner> says so
      Given the chat is a notifier
      And the chat's signing secret is "a-made-up-key"
      And the chat meets notifications with <manner>
      When someone runs `lictor notify test chat`
      Then the command exits with status <status>
      And the output mentions "<words>"
      And the chat's notifications are signed, just now, with the key "a-made-up-key"
      And no store has been made

      Examples:
        | manner     | status | words                    |
        | thanks     | 0      | it answered 200: thanks  |
        | status 404 | 1      | it answered 404: not now |

    @NOT-12
    Scenario Outline: A notifier with <fault> is refused at load
      Given the chat is a notifier
      And the setting notify.chat.<setting>
      When someone runs `lictor check`
      Then the command exits with status 2
      And the output mentions "<words>"

      Examples:
        | fault                   | setting                       | words           |
        | an unknown person       | people = ["alise"]            | did you mean    |
        | an unknown event        | events = ["parkd"]            | parked          |
        | a secret written out    | secret = "hunter2"            | never written   |
        | plain HTTP to elsewhere | url = "http://chat.test/hook" | allow_cleartext |
