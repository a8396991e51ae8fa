Feature: File rules apply to the real file
  Threat: a link, a detour through "..", or a call on a whole folder gets round a rule.
  Limit: a hard link is a name of its own, and is judged by that name.

  Rule: A path is judged by where it leads

    @FIL-1 @guards-real-path
    Scenario Outline: A link to <where> is <outcome>
      Given the rules:
        | id      | effect | actions | resources  |
        | all     | allow  | fs:read | **         |
        | private | deny   | fs:read | private/** |
      And the file "<target>" holds "the salaries"
      And "shortcut" is a link to "<target>"
      When coder reads "shortcut"
      Then the answer is "<answer>"
      And the answer <shows> "the salaries"
      And the call is journaled as "<journal>"

      Examples:
        | where                        | target          | outcome  | answer                     | shows            | journal        |
        | an allowed file              | public/a.txt    | followed | completed                  | mentions         | opened, closed |
        | a denied file                | private/a.txt   | refused  | refused: permission_denied | does not mention | refused        |
        | a file outside the workspace | {outside}/a.txt | refused  | refused: permission_denied | does not mention | refused        |

    @FIL-2
    Scenario Outline: With every file allowed, a write <where> is <outcome>
      Given the rules:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      When coder writes "hello" to "<path>"
      Then the answer is "<answer>"
      And the file "<path>" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | where                      | path              | outcome | answer                     | exists         | journal        |
        | to a full path inside      | {workspace}/a.txt | done    | completed                  | exists         | opened, closed |
        | to a full path outside     | {outside}/a.txt   | refused | refused: permission_denied | does not exist | refused        |
        | that climbs out of the top | ../outside/a.txt  | refused | refused: permission_denied | does not exist | refused        |

  Rule: A call on a folder answers for all that is in it

    @FIL-3 @guards-subtree
    Scenario Outline: <deed> a folder that holds <what> is <outcome>
      Given the rules:
        | id    | effect | actions  | resources     |
        | all   | allow  | fs:*     | **            |
        | legal | deny   | fs:write | docs/legal/** |
      And the file "<file>" holds "signed"
      When coder <call>
      Then the answer is "<answer>"
      And the file "<file>" <exists>
      And the call is journaled as "<journal>"

      Examples:
        | deed     | what               | outcome | call                  | file             | answer                     | exists         | journal        |
        | Deleting | only allowed files | done    | deletes "docs"        | docs/blog/a.txt  | completed                  | does not exist | opened, closed |
        | Deleting | a denied file      | refused | deletes "docs"        | docs/legal/a.txt | refused: permission_denied | exists         | refused        |
        | Moving   | only allowed files | done    | moves "docs" to "old" | docs/blog/a.txt  | completed                  | does not exist | opened, closed |
        | Moving   | a denied file      | refused | moves "docs" to "old" | docs/legal/a.txt | refused: permission_denied | exists         | refused        |

    @FIL-4 @guards-listing-filter
    Scenario Outline: <deed> leaves out what the agent may not read
      Given the rules:
        | id      | effect | actions | resources    |
        | all     | allow  | fs:read | **           |
        | private | deny   | fs:read | salaries.txt |
      And the file "menu.txt" holds "total 12"
      And the file "salaries.txt" holds "total 90000"
      When coder <call>
      Then the answer is "completed"
      And the answer mentions "menu.txt"
      But the answer does not mention "salaries.txt"
      And the call is journaled as "opened, closed"

      Examples:
        | deed      | call                 |
        | A listing | lists "."            |
        | A search  | searches for "total" |

  Rule: The workspace is the folder that the host started with

    @FIL-10
    Scenario: Once another folder has taken the workspace's place, a write lands in neither
      Given the rules:
        | id  | effect | actions  | resources |
        | all | allow  | fs:write | **        |
      And coder writes "first" to "a.txt"
      And the workspace is moved to "../old", and an empty folder takes its place
      When coder writes "second" to "a.txt"
      Then the answer is "failed: changed"
      And the file "../old/a.txt" holds "first"
      And the file "a.txt" does not exist
