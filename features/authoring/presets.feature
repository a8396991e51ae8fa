Feature: A preset allows what an everyday tool needs, and no more
  Threat: rules for git or a package registry are easy to get wrong: a clone POSTs, and a push
  starts with a GET. People who get them wrong allow a whole host, and with it pushing and
  publishing.
  Limit: a preset is ordinary rules under a name. It says nothing of what a package does once
  installed.

  Rule: Fetching is allowed, and pushing and publishing are not

    @WRI-1
    Scenario Outline: With <preset> included, <what> gets <word>
      Given the setting policy.include = ["<preset>"]
      When someone runs `lictor explain --agent coder <action> https://<address>`
      Then the output's first word is "<word>"
      And the output mentions "<because>"

      Examples:
        | preset    | what                 | action     | address                                                   | word  | because          |
        | git-read  | starting a clone     | http:read  | github.com/acme/app.git/info/refs?service=git-upload-pack | allow | git-read/refs    |
        | git-read  | the clone's POST     | http:write | gitlab.com/acme/team/app/git-upload-pack                  | allow | git-read/fetch   |
        | git-read  | starting a push      | http:read  | github.com/acme/app/info/refs?service=git-receive-pack    | deny  | is false         |
        | git-read  | the push's POST      | http:write | github.com/acme/app.git/git-receive-pack                  | deny  | no rule allows   |
        | git-read  | an API call alike    | http:write | gitlab.com/api/v4/files/git-upload-pack?content=x         | deny  | is false         |
        | git-read  | another host         | http:write | example.com/app/git-upload-pack                           | deny  | no rule allows   |
        | git-push  | starting a push      | http:read  | github.com/acme/app/info/refs?service=git-receive-pack    | allow | git-push/refs    |
        | git-push  | the push's POST      | http:write | github.com/acme/app.git/git-receive-pack                  | allow | git-push/push    |
        | npm       | a scoped package     | http:read  | registry.npmjs.org/@types%2fnode                          | allow | npm/packages     |
        | npm       | a tarball            | http:read  | registry.npmjs.org/@types/node/-/node-1.0.0.tgz           | allow | npm/packages     |
        | npm       | an audit             | http:write | registry.npmjs.org/-/npm/v1/security/advisories/bulk      | allow | npm/audit        |
        | npm       | publishing           | http:write | registry.npmjs.org/@acme%2fapp                            | deny  | no rule allows   |
        | npm       | the account's tokens | http:read  | registry.npmjs.org/-/npm/v1/tokens                        | deny  | no rule allows   |
        | pypi      | the index            | http:read  | pypi.org/simple/requests/                                 | allow | pypi/packages    |
        | pypi      | a wheel's metadata   | http:read  | files.pythonhosted.org/packages/ab/cd/ef/a.whl.metadata   | allow | pypi/packages    |
        | pypi      | an upload            | http:write | upload.pypi.org/legacy/                                   | deny  | no rule allows   |
        | crates-io | the index            | http:read  | index.crates.io/se/rd/serde                               | allow | crates-io/crates |
        | crates-io | a download           | http:read  | static.crates.io/crates/serde/1.0.0/download              | allow | crates-io/crates |
        | crates-io | publishing           | http:write | crates.io/api/v1/crates/new                               | deny  | no rule allows   |

    @WRI-2
    Scenario Outline: Asking a repository's LFS server to <operation> is <answer>
      Given the setting policy.include = [{ preset = "git-read", urls = ["{shop}"] }]
      When coder posts '{"operation": "<operation>"}' to "{shop}/app.git/info/lfs/objects/batch"
      Then the answer is "<answer>"
      And the shop has received <requests> requests

      Examples:
        | operation | answer                       | requests |
        | download  | completed                    | 1        |
        | upload    | refused: permission_required | 0        |

  Rule: A preset can be narrowed, pointed at a mirror, or made to ask

    @WRI-3
    Scenario Outline: With pushes to acme/app needing alice, <agent>'s push to <repository> is <answer>
      Given the setting policy.include = [{ preset = "git-push", urls = ["{shop}/acme/app"], agents = ["coder"], effect = "ask", approvers = ["alice"] }]
      And coder fetches "{shop}/acme/app.git/info/refs?service=git-receive-pack"
      When <agent> posts "0000" to "{shop}/<repository>/git-receive-pack"
      Then the answer is "<answer>"
      And the shop has received 1 request

      Examples:
        | agent  | repository    | answer                       |
        | coder  | acme/app.git  | pending_approval             |
        | coder  | acme/app2.git | refused: permission_required |
        | tester | acme/app.git  | refused: permission_required |

    @WRI-4
    Scenario: A scoped package comes from the mirror, and the journal names the preset
      Given the setting policy.include = ["npm", { preset = "npm", urls = ["{shop}/npm/"] }]
      When coder fetches "{shop}/npm/@acme%2Fapp"
      Then the answer is "completed"
      And the shop has seen "/npm/@acme%2Fapp"
      And the call's "opened" record gives "rule" as "npm-2/packages"
      And the journal mentions "npm-2/audit"

  Rule: What a preset adds can be seen, and a slip is an error

    @WRI-5
    Scenario Outline: `lictor <command>` shows <text>
      Given the setting policy.include = ["git-push"]
      When someone runs `lictor <command>`
      Then the command exits with status 0
      And the output mentions "<text>"

      Examples:
        | command            | text                |
        | check              | git-push/push       |
        | check              | anyone's repository |
        | policy presets     | crates-io           |
        | policy presets npm | advisories/bulk     |

    @WRI-6
    Scenario Outline: Including <entry> is refused with its line
      Given the file "new.toml" holds:
        """
        [agents.coder]
        [policy]
        include = [
          "pypi",
          <entry>,
        ]
        """
      When someone runs `lictor check --config new.toml`
      Then the command exits with status 2
      And the output mentions "new.toml:5"
      And the output mentions '<fix>'
      But the output does not mention "hunter2"

      Examples:
        | entry                                                   | fix                      |
        | "git-raed"                                              | did you mean "git-read"? |
        | { preset = "npm", url = ["https://a.example"] }         | did you mean "urls"?     |
        | { preset = "npm", agents = ["codr"] }                   | "coder"                  |
        | { preset = "npm", urls = ["https://a:hunter2@a.test"] } | user name                |
