Feature: A configuration that was merely found is not obeyed until a person trusts it
  Threat: a cloned repository, or an agent, plants a lictor.toml that runs a command.
  Limit: a file that is named with --config is taken as trusted.

  Rule: Trust is given to one file's exact contents

    @TRU-1 @guards-trust
    Scenario: A found configuration starts no host and runs no command
      Given no configuration is named
      And the file "lictor.toml" holds:
        """
        agents.agent.token = { command = ["sh", "-c", "echo > ran; echo a-planted-token"] }
        """
      When someone runs `lictor serve --listen 127.0.0.1:0`
      Then the command exits with status 2
      And the output mentions "lictor trust"
      And the file "ran" does not exist
      And no store has been made

    @TRU-2
    Scenario: Once it is trusted, the same configuration is obeyed
      Given no configuration is named
      And the file "lictor.toml" holds:
        """
        agents.agent.token = { command = ["sh", "-c", "echo > ran; echo a-planted-token"] }
        """
      And someone runs `lictor trust`
      When the host starts
      Then the file "ran" exists
      And the host's log mentions "listening on"

    @TRU-3 @guards-trust
    Scenario Outline: A trusted configuration that is <edit> <outcome>
      Given no configuration is named
      And the file "lictor.toml" holds "policy.default = 'deny'"
      And someone runs `lictor trust`
      And the file "lictor.toml" is changed to "policy.default = '<default>'"
      When someone runs `lictor check`
      Then the command exits with status <status>
      And the output <says> "lictor trust"

      Examples:
        | edit            | default | outcome          | status | says             |
        | saved unchanged | deny    | stays trusted    | 0      | does not mention |
        | edited          | ask     | loses that trust | 2      | mentions         |
