Feature: A signed checkpoint holds the journal to what it was
  Threat: whoever can write the store cuts off its end, or writes a whole new chain.
  Limit: a checkpoint covers no record after it, and counts only if it and the public key are kept
  where that person cannot write.

  Rule: An auditor needs only an export, a checkpoint and the public key

    @EVD-1
    Scenario: A checkpoint names the last record, and can be checked without Lictor
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the auditor keeps what `lictor audit key` prints as "key.txt"
      When someone runs `lictor audit checkpoint`
      Then the output is a checkpoint of the last record, which Ed25519 and "key.txt" can check

    @EVD-2 @guards-checkpoints
    Scenario Outline: Against a checkpoint, an export in which a record <change> <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "first.json"
      And coder writes "hello" to "b.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "last.json"
      And the auditor keeps what `lictor audit key` prints as "key.txt"
      And the journal is exported to "export.jsonl"
      And in "export.jsonl", record 4 <change>
      When the auditor runs `lictor audit verify export.jsonl --checkpoint last.json first.json --key key.txt` with no configuration or store
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | change                                   | outcome  | status | finding                          |
        | is left as it is                         | verifies | 0      | Records 1 to 5 are those in      |
        | is made to name another agent            | fails    | 1      | seq 4: its hash does not match   |
        | is removed                               | fails    | 1      | seq 4: it is missing, and seq 5  |
        | changes places with the next             | fails    | 1      | seq 4: it is missing, and seq 5  |
        | is cut off with all that follow          | fails    | 1      | seq 4: it is missing, though the |
        | is rewritten, and every hash made to fit | fails    | 1      | somewhere from seq 4 to seq 5    |

    @EVD-3 @guards-checkpoint-signature
    Scenario Outline: A checkpoint that is <forgery> <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And the auditor keeps what `lictor audit key` prints as "key.txt"
      And the journal is exported to "export.jsonl"
      And in "export.jsonl", record 2 <change>
      And the checkpoint "checkpoint.json" is <forgery>, to fit "export.jsonl"
      When someone runs `lictor audit verify <arguments> --checkpoint checkpoint.json`
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | change                          | forgery                    | arguments                  | outcome                          | status | finding                  |
        | is left as it is                | edited                     | export.jsonl --key key.txt | holds if nothing changed         | 0      | Records 1 to 3           |
        | is cut off with all that follow | edited                     | export.jsonl --key key.txt | is rejected                      | 1      | forged or altered        |
        | is cut off with all that follow | signed again by a stranger | export.jsonl --key key.txt | is rejected                      | 1      | another key              |
        | is left as it is                | signed again by a stranger | --json                     | is rejected beside the store     | 1      | another key              |
        | is cut off with all that follow | signed again by a stranger | export.jsonl               | proves nothing with no key given | 0      | signature proves nothing |

    @EVD-4
    Scenario: A store that was replaced does not pass for the one that was signed
      Given the host starts
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And the host stops
      And someone deletes the store
      And the host starts again
      And the journal is exported to "export.jsonl"
      When someone runs `lictor audit verify export.jsonl --checkpoint checkpoint.json`
      Then the command exits with status 1
      And the output mentions "for another store"

    @EVD-5
    Scenario: Verification says which records no checkpoint covers
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And coder writes "hello" to "b.txt"
      When someone runs `lictor audit verify --checkpoint checkpoint.json`
      Then the command exits with status 0
      And the output mentions "not proved: Records after the last checkpoint (2 here, from seq 4)"

    @EVD-6
    Scenario Outline: With the token of <name>, `audit <command>` on a remote host <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      When someone runs `LICTOR_TOKEN={token of <name>} lictor audit <command> --url {host}`
      Then the command exits with status <status>
      And the output mentions "<finding>"

      Examples:
        | name   | command                         | outcome    | status | finding             |
        | audrey | checkpoint                      | works      | 0      | lictor-checkpoint-1 |
        | audrey | export --since 1h --call {call} | works      | 0      | a.txt               |
        | audrey | verify                          | works      | 0      | ok: 3 records       |
        | coder  | checkpoint                      | is refused | 1      | a person's token    |
        | coder  | export                          | is refused | 1      | a person's token    |

  Rule: The host signs only a chain that agrees with what it signed before

    @EVD-7 @guards-last-checkpoint
    Scenario Outline: After a checkpoint of 5 records, a store that keeps <kept> <outcome>
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And coder writes "hello" to "a.txt"
      And coder writes "hello" to "b.txt"
      And the auditor keeps what `lictor audit checkpoint` prints as "checkpoint.json"
      And the host stops
      And in the store, every record after record <kept> is deleted
      And the host starts again
      And coder writes "hello" to "c.txt"
      When audrey requests "POST /v1/audit/checkpoint"
      Then the answer is "<answer>"
      And the answer mentions "<finding>"

      Examples:
        | kept | outcome         | answer   | finding             |
        | 5    | is signed again | accepted | signature           |
        | 3    | is not signed   | conflict | chain was rewritten |

    @EVD-8
    Scenario: A host adds a checkpoint to its file when it starts and stops, if the chain has moved
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And the setting audit.checkpoint_file = "{outside}/checkpoints.jsonl"
      And the host starts
      And the checkpoints in "../outside/checkpoints.jsonl" end with the record 1
      And coder writes "hello" to "a.txt"
      And the host restarts
      When the host stops
      Then the checkpoints in "../outside/checkpoints.jsonl" are for the records 1, 3, 4

    @EVD-9
    Scenario: A running host adds checkpoints at an interval, to a file that no agent may touch
      Given the rules:
        | id     | effect | actions  | resources |
        | writes | allow  | fs:write | **        |
      And the setting audit.checkpoint_file = "{workspace}/checkpoints.jsonl"
      And the setting audit.checkpoint_every = "1s"
      And coder writes "hello" to "a.txt"
      When coder writes "forged" to "checkpoints.jsonl"
      Then the answer is "refused: permission_denied"
      And the checkpoints in "checkpoints.jsonl" end with the record 4
