Feature: A request reaches only the destinations that the rules allow
  Threat: an agent reaches an internal service, directly or by way of a redirect.
  Limit: the host cannot know what a server makes of a request, such as a GET that changes things.

  Rule: Reading and writing are allowed separately

    @WEB-1
    Scenario Outline: Where only reading is allowed, <deed> is <outcome>
      Given the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      When coder <call>
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | deed    | call                             | outcome | answer                       | sent | journal        |
        | a fetch | fetches "{shop}/orders"          | sent    | completed                    | 1    | opened, closed |
        | a post  | posts "hello" to "{shop}/orders" | refused | refused: permission_required | 0    | refused        |

    @WEB-2
    Scenario Outline: With the shop's admin pages denied, <path> is <outcome>
      Given the rules:
        | id     | effect | actions   | resources       |
        | browse | allow  | http:read | {shop}/**       |
        | admin  | deny   | http:read | {shop}/admin/** |
      When coder fetches "{shop}<path>"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | path                 | outcome | answer                     | sent | journal        |
        | /blog/admin          | fetched | completed                  | 1    | opened, closed |
        | /blog/../admin/users | refused | refused: permission_denied | 0    | refused        |
        | /%61dmin/users       | refused | refused: permission_denied | 0    | refused        |

  Rule: A private address is reached only through a rule that says so

    @WEB-3 @guards-private-network
    Scenario Outline: The shop is on this machine, and a rule for <scope> <outcome>
      Given the rules:
        | id     | effect | actions   | resources   | private_network |
        | browse | allow  | http:read | <resources> | <private>       |
      When coder fetches "{shop}/orders"
      Then the answer is "<answer>"
      And the shop has received <sent> requests
      And the call is journaled as "<journal>"

      Examples:
        | scope                              | resources | private | outcome           | answer                       | sent | journal        |
        | any address                        | **        | false   | does not reach it | refused: permission_required | 0    | refused        |
        | any address, private ones included | **        | true    | reaches it        | completed                    | 1    | opened, closed |
        | its own address                    | {shop}/** | false   | reaches it        | completed                    | 1    | opened, closed |

  Rule: Each redirect is a call of its own

    @WEB-4 @guards-redirects
    Scenario Outline: A redirect to a service under "<effect>" is <outcome>
      Given the rules:
        | id   | effect   | actions   | resources |
        | shop | allow    | http:read | {shop}/** |
        | bank | <effect> | http:read | {bank}/** |
      And the shop redirects "/pay" to "{bank}/pay"
      When coder fetches "{shop}/pay"
      Then the answer is "completed"
      And the answer gives "result.status" as "<status>"
      And the answer <notes> "redirect_refused"
      And the bank has received <sent> requests
      And the child call is journaled as "<journal>"

      Examples:
        | effect | outcome                     | status | notes            | sent | journal        |
        | allow  | followed                    | 200    | does not mention | 1    | opened, closed |
        | deny   | not followed                | 302    | mentions         | 0    | refused        |
        | ask    | neither followed nor parked | 302    | mentions         | 0    | refused        |

  Rule: The agent is told what the service said, and whether that was all of it

    @WEB-5
    Scenario: An error page is a completed call
      Given the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      And the shop answers "/missing" with status 404
      When coder fetches "{shop}/missing"
      Then the answer is "completed"
      And the answer gives "result.status" as "404"
      And the shop has received 1 request
      And the call is journaled as "opened, closed"

    @WEB-6
    Scenario Outline: A page of <size> KiB comes <outcome>
      Given the rules:
        | id     | effect | actions   | resources |
        | browse | allow  | http:read | {shop}/** |
      And the shop answers "/catalogue" with <size> KiB of text
      When coder fetches "{shop}/catalogue"
      Then the answer gives "result.truncated" as "<truncated>"
      And the answer <marks> "[truncated"

      Examples:
        | size | outcome                     | truncated | marks            |
        | 4    | whole                       | false     | does not mention |
        | 1100 | cut, with a mark at the cut | true      | mentions         |

  Rule: Large and broken messages are judged and recorded like any other

    @WEB-7
    Scenario: A body of 2 MiB arrives whole
      Given the rules:
        | id      | effect | actions    | resources |
        | uploads | allow  | http:write | {shop}/** |
      When coder posts 2048 KiB of text to "{shop}/upload"
      Then the answer is "completed"
      And the shop's last request had a body of 2048 KiB
      And the call is journaled as "opened, closed"

    @WEB-8
    Scenario Outline: Half an answer to <kind> is not passed off as the whole
      Given the rules:
        | id  | effect | actions | resources |
        | web | allow  | http:*  | {shop}/** |
      And the shop breaks off halfway through its answer to "/orders"
      When coder <call>
      Then the answer is "<answer>"
      And the shop has received 1 request
      And the call is journaled as "<records>"

      Examples:
        | kind    | call                              | answer              | records         |
        | a read  | fetches "{shop}/orders"           | failed: interrupted | opened, closed  |
        | a write | posts "a desk" to "{shop}/orders" | outcome_unknown     | opened, unknown |
