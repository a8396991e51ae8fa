@needs-bubblewrap
Feature: Any command can be run under an agent's rules, with no real secret inside
  Threat: a program that opens its own files and sockets gets round the rules, or learns a secret.
  Limit: the view is fixed at launch, and what a command does to files inside it is not journaled.

  Background:
    Given the rules:
      | id      | effect | actions   | resources      |
      | read    | allow  | fs:read   | **             |
      | write   | allow  | fs:write  | out/**         |
      | secrets | deny   | fs:*      | private/**     |
      | shop    | allow  | http:read | {shop}/open/** |

  Rule: The file rules hold, and the operator's own command needs no other

    @CRN-1
    Scenario Outline: `<line>` exits with <status>
      Given the file "notes" holds "plain"
      And the file "private/key" holds "sesame"
      When someone runs `lictor run --agent coder -- sh -c '<line>'`
      Then the command exits with status <status>
      And the run's standard output is only "<printed>"
      And the file "<made>" <file>
      And the journal holds 1 "opened" record

      Examples:
        | line                | status | printed | made           | file           |
        | cat notes           | 0      | plain   | new            | does not exist |
        | cat private/key     | 1      |         | new            | does not exist |
        | touch out/new       | 0      |         | out/new        | exists         |
        | touch new           | 1      |         | new            | does not exist |
        | touch {outside}/new | 1      |         | ../outside/new | does not exist |

    @CRN-2
    Scenario Outline: Signalling <whom> exits with <status>
      When someone runs `lictor run --agent coder -- sh -c 'sleep 60 & kill -0 <process> || exit 9'`
      Then the command exits with status <status>

      Examples:
        | whom          | process        | status |
        | its own child | $!             | 0      |
        | a host        | {host process} | 9      |

  Rule: The proxy is the only way out

    @CRN-3 @needs-curl
    Scenario Outline: `curl <arguments>` reaches the shop <count> times
      When someone runs `lictor run --agent coder -- curl -sf <arguments>`
      Then the command exits with status <status>
      And the shop has received <count> requests
      And the journal holds <refusals> "refused" records

      Examples:
        | arguments                   | status | count | refusals |
        | {shop}/open/a               | 0      | 1     | 0        |
        | {shop}/closed/a             | 22     | 0     | 1        |
        | --noproxy '*' {shop}/open/a | 7      | 0     | 0        |

    @CRN-33 @needs-curl
    Scenario Outline: With verification on, <client> is answered over HTTP/<version>, and its path arrives as written
      Given the proxy is on
      And the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When someone runs `lictor run --agent coder -- curl -sf -o /dev/null -w '%{http_version}' -A <client> {market}/@acme%2fapp`
      Then the run's standard output is only "<version>"
      And what reached the market mentions "/@acme%2fapp"

      Examples:
        | client   | version |
        | npm/10   | 2       |
        | git/2.39 | 1.1     |

    @CRN-4 @needs-curl
    Scenario: At the end it sums up what was refused
      When someone runs `lictor run --agent coder -- curl -so /dev/null {shop}/closed/a -o /dev/null {shop}/closed/a -o /dev/null {shop}/open/a`
      Then the command exits with status 0
      And the run's standard output is only ""
      And the output mentions "Lictor refused 2 calls"
      And the output mentions "/closed/a"
      And the output mentions "lictor policy suggest --agent coder"
      But the output does not mention "/open/a"

    @CRN-5 @needs-curl
    Scenario: Each run has an allowance of its own
      Given the budgets:
        | id  | unit  | limit | actions   | per |
        | few | calls | 1     | http:read | run |
      And someone runs `lictor run --agent coder -- curl -s {shop}/open/a`
      When someone runs `lictor run --agent coder -- curl -s {shop}/open/b {shop}/open/c`
      Then the output mentions "budget_exceeded"
      And the shop has received 2 requests
      But the shop never saw "/open/c"

    @CRN-6 @needs-curl
    Scenario Outline: An agent's own command has the same way out: <path> has <fared>
      Given the rules:
        | id       | effect | actions    | resources      |
        | commands | allow  | proc:spawn | curl **        |
        | shop     | allow  | http:read  | {shop}/open/** |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a variable
      When coder runs the program `curl -sf {shop}/<path>`
      Then the agent's command <fared>
      And the shop has received <count> requests
      And the shop <saw> "Bearer sesame-4711"

      Examples:
        | path     | fared     | count | saw       |
        | open/a   | succeeded | 1     | has seen  |
        | closed/a | failed    | 0     | never saw |

  Rule: Secrets stay outside

    @CRN-7 @guards-run-secrets
    Scenario: Neither the environment nor /proc has a secret, even one that was asked for
      Given the credential "sesame-4711" is bound to "{shop}/**", and comes from a variable
      And the host's variable UNRELATED is "private-matter"
      And the host's variable TERM is "vt100"
      And the host's variable EDITOR is "ed"
      When someone runs `lictor run --agent coder --env SHOP_SECRET --env EDITOR -- sh -c 'env; cat /proc/*/environ /proc/*/cmdline'`
      Then the output mentions "SHOP_SECRET=lictor-placeholder-shop"
      And the output mentions "TERM=vt100"
      And the output mentions "EDITOR=ed"
      But the output does not mention "private-matter"
      And "sesame-4711" is in no answer, log, trace or stored byte
      And nobody's token is in any answer, log, trace or stored byte

    @CRN-34
    Scenario: A run does not pretend to be held to a mandate
      Given the host's variable LICTOR_TOKEN is "lictor_mandate_for-a-job"
      When someone runs `lictor run --agent coder -- touch out/ran`
      Then the command exits with status 2
      And the output mentions "holds a mandate"
      And the file "out/ran" does not exist

    @CRN-8
    Scenario: A token cannot be passed on by name
      When someone runs `lictor run --agent coder --env TOKEN_OF_ALICE -- touch out/ran`
      Then the command exits with status 2
      And the output mentions "never passed"
      And the file "out/ran" does not exist

    @CRN-9 @needs-curl
    Scenario: The bound host gets the real secret, and no other does
      Given the rules:
        | id  | effect | actions   | resources            |
        | web | allow  | http:read | {shop}/**, {bank}/** |
      And the credential "sesame-4711" is bound to "{shop}/**", and comes from a variable
      When someone runs `lictor run --agent coder -- sh -c 'curl -sf -H "Authorization: Bearer $SHOP_SECRET" {shop}/a {bank}/a'`
      Then the command exits with status 0
      And the shop has seen "Bearer sesame-4711"
      And the bank has seen "lictor-placeholder-shop"
      But the bank never saw "sesame-4711"

  Rule: The run's token opens the agent's routes, and nothing else does

    @CRN-10 @needs-curl @guards-run-routes
    Scenario Outline: <path> with <token>, <way>, gives <status>
      When someone runs `lictor run --agent coder -- sh -c 'curl -s <option> -o /dev/null -w "%{http_code}" -H "Authorization: Bearer <token>" $LICTOR_URL<path>'`
      Then the run's standard output is only "<status>"

      Examples:
        | path          | token            | way               | option        | status |
        | /v1/tools     | $LICTOR_TOKEN    | through the proxy |               | 200    |
        | /v1/tools     | $LICTOR_TOKEN    | inside a CONNECT  | --proxytunnel | 200    |
        | /v1/budgets   | $LICTOR_TOKEN    | directly          | --noproxy "*" | 200    |
        | /v1/calls     | {token of alice} | directly          | --noproxy "*" | 401    |
        | /v1/approvals | {token of alice} | through the proxy |               | 404    |
        | /console      | {token of alice} | through the proxy |               | 404    |

    @CRN-11 @needs-curl
    Scenario: The token ends with its run, and is useless at a host
      Given the host starts
      And someone runs `lictor run --agent coder -- sh -c 'echo $LICTOR_TOKEN > out/token'`
      When someone runs `lictor run --agent coder -- sh -c 'for token in $LICTOR_TOKEN $(cat out/token); do curl -so /dev/null -w "%{http_code} " -H "Authorization: Bearer $token" $LICTOR_URL/v1/tools; done'`
      Then the run's standard output is only "200 401"
      And the run's token, saved in "out/token", is unknown to the host and is stored nowhere

    @CRN-12 @needs-curl
    Scenario: A model is reached by the variables that its SDK reads
      Given the seats:
        | name | api    |
        | fast | openai |
      And the rules:
        | id   | effect | actions    | resources |
        | read | allow  | fs:read    | **        |
        | fast | allow  | model:call | fast      |
      And the file "prompt" holds '{"model": "fast", "messages": [{"role": "user", "content": "Hello"}]}'
      When someone runs `lictor run --agent coder -- sh -c 'curl -sf -H "Authorization: Bearer $OPENAI_API_KEY" -d @prompt $OPENAI_BASE_URL/chat/completions'`
      Then the command exits with status 0
      And the provider has seen "sk-made-up-provider-key"
      But the provider never saw "lictor-run-"

    @CRN-13 @needs-curl
    Scenario: MCP is there too, with the upstreams' tools
      Given the depot is an upstream
      And the rules:
        | id    | effect | actions   | resources |
        | read  | allow  | fs:read   | **        |
        | depot | allow  | tool:call | depot/*   |
      And the file "hello" holds '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "curl", "version": "1"}}}'
      When someone runs `lictor run --agent coder -- sh -c 'curl -sf --oauth2-bearer $LICTOR_TOKEN $LICTOR_URL/v1/tools && curl -sf --oauth2-bearer $LICTOR_TOKEN -H "Content-Type: application/json" -H "Accept: application/json, text/event-stream" -d @hello $LICTOR_URL/mcp'`
      Then the command exits with status 0
      And the output mentions "depot_refund"
      And the output mentions "serverInfo"

  Rule: A lesser provider says what it lacks

    @CRN-14 @needs-landlock
    Scenario Outline: Without user namespaces, <case>
      Given the rules:
        | id   | effect | actions | resources | except   |
        | read | allow  | fs:read | **        | <except> |
      And the file "private/key" holds "sesame"
      And the host cannot make user namespaces
      When someone runs `lictor run --agent coder -- echo ran`
      Then the command exits with status <status>
      And the run's standard output is only "<printed>"
      And the output mentions "<words>"

      Examples:
        | case                           | except     | status | printed | words                                     |
        | it runs with no network        |            | 0      | ran     | under landlock the command has no network |
        | a path to hide makes it refuse | private/** | 1      |         | confinement_unavailable                   |

    @CRN-15 @needs-curl
    Scenario Outline: With nothing confined, other programs can reach the proxy, so it answers <status> to <what>
      Given the setting sandbox.provider = "directory"
      When someone runs `lictor run --agent coder -- sh -c 'curl -so /dev/null -w "%{http_code}" -x <proxy> {shop}/open/a'`
      Then the run's standard output is only "<status>"
      And the output mentions "confines nothing"

      Examples:
        | what            | proxy       | status |
        | the run's token | $http_proxy | 200    |
        | no token        | $LICTOR_URL | 407    |
