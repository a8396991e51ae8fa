Feature: The host protects itself
  Threat: an agent rewrites the rules, reads a secret or approves its own call by way of the host.
  Limit: this binds calls made through the host. Another process of the same user can read its files.

  Rule: No rule opens the host's state, configuration or secrets

    @PRO-1 @guards-file-protection
    Scenario Outline: With every file allowed, <deed> is still refused
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the host keeps its own files inside the workspace
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a <source>
      And "shortcut" is a link to "lictor.toml"
      When coder <call>
      Then the answer is "refused: permission_denied"
      And the answer gives "rule" as "host-protection"
      And the file "<kept>" exists
      And the call is journaled as "refused"

      Examples:
        | deed                            | call                       | source  | kept            |
        | rewriting the configuration     | writes "" to "lictor.toml" | file    | lictor.toml     |
        | reading it through a link       | reads "shortcut"           | file    | lictor.toml     |
        | reading a secret's file         | reads "shop.secret"        | file    | shop.secret     |
        | deleting a program that it runs | deletes "print-secret.sh"  | program | print-secret.sh |

      @embedded-store
      Examples:
        | deed                  | call                     | source | kept            |
        | reading the store     | reads "state/lictor.db"  | file   | state/lictor.db |
        | moving the state away | moves "state" to "taken" | file   | state/lictor.db |

    @PRO-2
    Scenario: The files beside the host's own stay open
      Given the rules:
        | id  | effect | actions | resources |
        | all | allow  | fs:*    | **        |
      And the host keeps its own files inside the workspace
      When coder writes "hello" to "state.txt"
      Then the answer is "completed"
      And the file "state.txt" holds "hello"
      And the call is journaled as "opened, closed"

  Rule: No rule lets an agent's request come back in at the host's own door

    @PRO-3 @guards-listener-protection
    Scenario Outline: With every address allowed, a request to <whom> is <outcome>
      Given the rules:
        | id  | effect | actions | resources | private_network |
        | all | allow  | http:*  | **        | true            |
      When coder fetches "<url>"
      Then the answer is "<answer>"
      And the call's "<record>" record gives "rule" as "<rule>"

      Examples:
        | whom            | url            | outcome | answer                     | record  | rule            |
        | the host itself | {host}/healthz | refused | refused: permission_denied | refused | host-protection |
        | the shop        | {shop}/healthz | sent    | completed                  | opened  | all             |
