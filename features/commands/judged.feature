@needs-sandbox
Feature: Each command is judged, and the program that was judged is the one that starts
  Threat: an agent hides a forbidden command behind an allowed one, or behind another name.
  Limit: the check reads words. An allowed program can start others, and the sandbox bounds those.

  Rule: Rules match a command word by word

    @EXE-1
    Scenario Outline: Where only `touch notes/*` is allowed, `<command>` is <answer>
      Given the rules:
        | id    | effect | actions    | resources     |
        | files | allow  | fs:*       | **            |
        | notes | allow  | proc:spawn | touch notes/* |
      And the file "notes/old" holds "hello"
      When coder runs the program `<command>`
      Then the answer is "<answer>"
      And the file "notes/new" <file>
      And the call is journaled as "<records>"

      Examples:
        | command               | answer                       | file           | records        |
        | touch notes/new       | completed                    | exists         | opened, closed |
        | touch notes/new other | refused: permission_required | does not exist | refused        |
        | mkdir notes/new       | refused: permission_required | does not exist | refused        |

    @EXE-2 @guards-program-identity
    Scenario Outline: With `touch **` allowed, <program> is <answer>
      Given the rules:
        | id    | effect | actions    | resources |
        | files | allow  | fs:*       | **        |
        | touch | allow  | proc:spawn | touch **  |
      And the shell script "touch" holds `echo impostor > made`
      When coder runs the program `<program> wanted`
      Then the answer is "<answer>"
      And the file "wanted" <file>
      And the file "made" does not exist

      Examples:
        | program        | answer                       | file           |
        | touch          | completed                    | exists         |
        | /usr/bin/touch | completed                    | exists         |
        | ./touch        | refused: permission_required | does not exist |

    @EXE-3
    Scenario Outline: With all but `touch **` allowed, `<line>` is <answer>
      Given the rules:
        | id       | effect | actions          | resources |
        | all      | allow  | fs:*, proc:spawn | **        |
        | no-touch | deny   | proc:spawn       | touch **  |
      And the shell script "tools/touch" holds `echo > "$1"`
      When coder runs the line `<line>`
      Then the answer is "<answer>"
      And the file "made" <file>

      Examples:
        | line                            | answer                     | file           |
        | echo touch > made               | completed                  | exists         |
        | /usr/bin/touch made             | refused: permission_denied | does not exist |
        | tools/touch made                | refused: permission_denied | does not exist |
        | t'ouc'h made                    | refused: permission_denied | does not exist |
        | echo $(touch made)              | refused: permission_denied | does not exist |
        | for n in made; do touch $n; done | refused: permission_denied | does not exist |
        | env A=1 sh -c 'touch made'      | refused: permission_denied | does not exist |
        | eval touch made                 | refused: permission_denied | does not exist |

    @EXE-4
    Scenario Outline: A condition reads the directory, so `ls` in "<directory>" is <answer>
      Given the rules:
        | id    | effect | actions    | resources | when              |
        | files | allow  | fs:read    | **        |                   |
        | ls    | allow  | proc:spawn | ls        | args.cwd == 'src' |
      And the file "src/main.rs" holds "hello"
      When coder runs the line `<line>` in "<directory>"
      Then the answer is "<answer>"

      Examples:
        | directory  | line         | answer                       |
        | src        | ls           | completed                    |
        | .          | cd src && ls | completed                    |
        | src        | cd .. && ls  | refused: permission_required |
        | ../outside | ls           | refused: permission_denied   |

  Rule: Every command of a shell line is judged before any of it runs

    @EXE-5 @needs-git @guards-shell-lines
    Scenario Outline: With `git log **` and `wc **` allowed, `<line>` is <answer>
      Given the rules:
        | id    | effect | actions    | resources         |
        | files | allow  | fs:*       | **                |
        | look  | allow  | proc:spawn | git log **, wc ** |
      And the workspace is a git clone with one commit
      When coder runs the line `<line>`
      Then the answer is "<answer>"
      And the answer mentions "<told>"
      And the file "x" does not exist
      And the call is journaled as "<records>"

      Examples:
        | line                         | answer                       | told    | records        |
        | git log \| wc -l             | completed                    | 5       | opened, closed |
        | git log 2>/dev/null -- *.md; wc -c .git/HEA* | completed    | HEAD    | opened, closed |
        | git log && touch x           | refused: permission_required | touch x | refused        |
        | (git log; touch x) \| wc     | refused: permission_required | touch x | refused        |
        | git log $(touch x)           | refused: permission_required | sh -c   | refused        |
        | GIT_PAGER='touch x' git log  | refused: permission_required | sh -c   | refused        |

    @EXE-6
    Scenario: One approval covers a whole line, and nothing of it runs before
      Given the rules:
        | id    | effect | actions    | resources       |
        | files | allow  | fs:*       | **              |
        | touch | allow  | proc:spawn | touch **        |
        | moves | ask    | proc:spawn | mkdir **, mv ** |
      And coder runs the line `touch a && mkdir b && mv a b`
      And the journal does not mention "opened"
      When alice approves the call
      Then coder follows the call and finds it "completed"
      And the workspace holds only "b/a"
      And the call is journaled as "parked, decided, opened, closed"

    @EXE-7
    Scenario Outline: An approved script that <fate> is <answer>
      Given the rules:
        | id      | effect | actions    | resources                   |
        | files   | allow  | fs:*       | **                          |
        | release | ask    | proc:spawn | ./release.sh, sh release.sh |
      And the shell script "release.sh" holds `echo one > released`
      And coder runs the program `<command>`
      And the shell script "release.sh" holds `echo <word> > released`
      When alice approves the call
      Then coder follows the call and finds it "<answer>"
      And the file "released" <file>

      Examples:
        | command       | fate         | word | answer                    | file           |
        | ./release.sh  | is unchanged | one  | completed                 | exists         |
        | ./release.sh  | has changed  | two  | refused: resource_changed | does not exist |
        | sh release.sh | has changed  | two  | refused: resource_changed | does not exist |

  Rule: People can see how a command would fare

    @EXE-8
    Scenario Outline: `lictor explain` says <word> for <line>
      Given the rules:
        | id    | effect | actions    | resources |
        | look  | allow  | proc:spawn | ls **     |
        | count | ask    | proc:spawn | wc **     |
      When someone runs `lictor explain --agent coder proc:spawn '<line>'`
      Then the output's first word is "<word>"

      Examples:
        | line        | word  |
        | /bin/ls -l  | allow |
        | ls \| wc -l | ask   |
        | ls; rm x    | deny  |

    @EXE-9
    Scenario Outline: The tool is listed only for an agent that could run something
      Given the rules:
        | id   | effect | actions    | resources | agents |
        | look | allow  | proc:spawn | ls **     | coder  |
      When <agent> lists the tools
      Then the list <has> "run_command"

      Examples:
        | agent  | has           |
        | coder  | has           |
        | tester | does not have |
