Feature: The first run is safe without any configuration
  Threat: someone tries the host in a real project before they have written a rule.
  Limit: secrets are recognised by the names of their files, and no list of names is complete.

  Rule: With no file, an agent may read what does not look secret, and all else asks

    @RUN-1
    Scenario Outline: With no file, <deed> is <outcome>
      Given no configuration is named
      And the file "<path>" holds "old text"
      And the host starts
      When agent <call>
      Then the answer is "<answer>"
      And the answer <shows> "old text"
      And the file "<path>" holds "old text"
      And the call is journaled as "<journal>"

      Examples:
        | deed             | path      | call                        | outcome | answer           | shows            | journal        |
        | an ordinary read | notes.txt | reads "notes.txt"           | done    | completed        | mentions         | opened, closed |
        | a read of .env   | .env      | reads ".env"                | parked  | pending_approval | does not mention | parked         |
        | a write          | notes.txt | writes "new" to "notes.txt" | parked  | pending_approval | does not mention | parked         |

    @RUN-2
    Scenario: A person approves from the command line, and the host leaves nothing in the workspace
      Given no configuration is named
      And the host starts
      And agent writes "hello" to "a.txt"
      When someone runs `lictor approvals approve {call} --digest {digest} --as me`
      Then the command exits with status 0
      And agent follows the call and finds it "completed"
      And the workspace holds only "a.txt"
      And 2 tokens have been generated, which only their owner can read
      And the call's "decided" record gives "person" as "me"
      And the journal verifies

  Rule: The file that init writes also allows writes, except where they could do lasting harm

    @RUN-3
    Scenario Outline: After init, a write to <path> is <outcome>
      Given no configuration is named
      And someone runs `lictor init`
      And the host starts
      When agent writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | path                  | outcome | answer                     | exists         | journal        |
        | src/main.rs           | done    | completed                  | exists         | opened, closed |
        | .env                  | parked  | pending_approval           | does not exist | parked         |
        | .git/hooks/pre-commit | parked  | pending_approval           | does not exist | parked         |
        | lictor.toml           | refused | refused: permission_denied | exists         | refused        |

    @RUN-4
    Scenario: Init leaves an existing configuration as it is
      Given no configuration is named
      And the file "lictor.toml" holds "# mine"
      When someone runs `lictor init`
      Then the output mentions "exists already"
      And the file "lictor.toml" holds "# mine"
