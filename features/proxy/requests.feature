Feature: Each request through the proxy is a guarded call
  Threat: a program that opens its own connections gets round the rules, or learns a secret.
  Limit: only a sandbox makes a program use the proxy. This is what happens when it does.

  The market is a stand-in that speaks HTTPS. It answers "/echo" with the credential that it got,
  "/moved" with a redirect, and any ordinary path with "ok".

  Background:
    Given the proxy is on

  Rule: The rules decide, however the request travels

    @PXY-1
    Scenario Outline: A request to <server>, <way>, is allowed and gets its credential
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | <server>/** |
      And the credential "sesame-4711" is bound to "<server>/**", and comes from a variable
      When coder sends "GET <server>/echo" through the proxy, <way>
      Then the answer is "accepted"
      And the answer mentions "you sent Bearer [redacted]"
      And the proxy's client shook hands with <whom>
      And what reached the market mentions "Bearer sesame-4711"
      But what reached the market does not mention "proxy-authorization"
      And the call is journaled as "opened, closed"
      And "sesame-4711" is in no answer, log, trace or stored byte
      And nobody's token is in any answer, log, trace or stored byte

      Examples:
        | server               | way              | whom      |
        | {market without TLS} | directly         | nobody    |
        | {market without TLS} | inside a CONNECT | nobody    |
        | {market}             | over HTTP/1.1    | the proxy |
        | {market by name}     | over HTTP/2      | the proxy |

    @PXY-2
    Scenario Outline: A clone works though it posts, and a push does not: <path> is <answer>
      Given the rules:
        | id    | effect | actions    | resources                      |
        | clone | allow  | http:write | {market}/*.git/git-upload-pack |
      When coder sends "POST {market}/app.git/<path>" through the proxy, with a body of "<size>"
      Then the answer is "<answer>"
      And <count> requests reached the market
      And the call is journaled as "<journal>"

      Examples:
        | path             | size  | answer                       | count | journal        |
        | git-upload-pack  | 2 MiB | accepted                     | 1     | opened, closed |
        | git-receive-pack | 2 MiB | refused: permission_required | 0     | refused        |

    @PXY-3
    Scenario Outline: A connection on which nothing could be allowed is refused at once: <why>
      Given the rules:
        | id   | effect   | actions | resources   | agents  |
        | web  | allow    | http:*  | {market}/** | <agent> |
        | else | <effect> | http:*  | <resources> |         |
      When coder sends "GET {market}/orders" through the proxy
      Then the answer is "refused: <code>"
      And the proxy's status line mentions "<reason>"
      And the proxy's client shook hands with nobody
      And 0 requests reached the market
      And the call is journaled as "refused"

      Examples:
        | why                       | agent  | effect | resources   | code                | reason          |
        | the rule is another's     | tester | allow  | {shop}/**   | permission_required | private address |
        | no rule spells it out     | tester | allow  | **          | permission_required | private address |
        | the whole of it is denied | coder  | deny   | {market}/** | permission_denied   | denies          |

    @PXY-4 @guards-connect-target
    Scenario Outline: A request that names <host> inside a connection to the market is <answer>
      Given the rules:
        | id  | effect | actions   | resources                        |
        | web | allow  | http:read | {market}/**, {market by name}/** |
      When coder sends "GET {market}/orders" through the proxy, with the header "host: <host>"
      Then the answer is "<answer>"
      And <count> requests reached the market
      And the call is journaled as "<journal>"

      Examples:
        | host              | answer                     | count | journal        |
        | {market endpoint} | accepted                   | 1     | opened, closed |
        | localhost         | refused: invalid_arguments | 0     | refused        |

    @PXY-5
    Scenario Outline: No rule opens the host's own listeners, the proxy's among them
      Given the rules:
        | id  | effect | actions | resources          |
        | web | allow  | http:*  | http://127.0.0.1:* |
      And the host starts
      And the host is reloaded
      When coder sends "GET <server>/healthz" through the proxy
      Then the answer is "<answer>"

      Examples:
        | server  | answer                     |
        | {shop}  | accepted                   |
        | {host}  | refused: permission_denied |
        | {proxy} | refused: permission_denied |

    @PXY-6
    Scenario: A server whose certificate is not trusted is sent nothing
      Given the host does not trust the market's certificate
      And the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When coder sends "GET {market}/orders" through the proxy
      Then the answer is "failed: tls_failed"
      And the HTTP status is 502
      And 0 requests reached the market

  Rule: Only an agent is served, and its token goes no further

    @PXY-7
    Scenario Outline: <who>, <way>, gets status <status>
      Given the rules:
        | id  | effect | actions   | resources                            |
        | web | allow  | http:read | {market}/**, {market without TLS}/** |
      When <who> sends "GET <server>/orders" through the proxy, <way>
      Then the HTTP status is <status>
      And the proxied answer has the header "<header>" with "<text>"
      And <count> requests reached the market

      Examples:
        | who     | server               | way                                                   | status | header             | text  | count |
        | coder   | {market}             | showing the proxy the token "{token of coder}"        | 200    | lictor-call-id     | c_    | 1     |
        | coder   | {market}             | signing in to the proxy as "tester:{token of coder}"  | 407    | proxy-authenticate | Basic | 0     |
        | nobody  | {market}             | directly                                              | 407    | proxy-authenticate | Basic | 0     |
        | mallory | {market without TLS} | directly                                              | 407    | proxy-authenticate | Basic | 0     |
        | alice   | {market without TLS} | directly                                              | 407    | proxy-authenticate | Basic | 0     |

    @PXY-8
    Scenario: An agent's token in another header is not passed on
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When coder sends "GET {market}/orders" through the proxy, with the header "x-api-key: {token of coder}"
      Then the answer is "refused: invalid_arguments"
      And 0 requests reached the market
      And nobody's token is in any answer, log, trace or stored byte

  Rule: A placeholder becomes the secret only for the bound server, and only in a header

    @PXY-9 @guards-credential-binding
    Scenario Outline: Signing in to <server> as <sent> arrives as <seen>
      Given the rules:
        | id  | effect | actions | resources                        |
        | web | allow  | http:*  | {market}/**, {market by name}/** |
      And the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
      When coder sends "POST <server>/a?k=lictor-placeholder-shop" through the proxy, signing in to the server as "<sent>", with the body "lictor-placeholder-shop"
      Then the answer is "accepted"
      And what reached the market signs in as "<seen>"
      And what reached the market mentions "/a?k=lictor-placeholder-shop"
      And what reached the market has the body that was sent

      Examples:
        | server           | sent                        | seen                        |
        | {market}         | git:lictor-placeholder-shop | git:sesame-4711             |
        | {market}         | lictor-placeholder-shop:    | sesame-4711:                |
        | {market by name} | git:lictor-placeholder-shop | git:lictor-placeholder-shop |

    @PXY-10
    Scenario: A credential can take the form that git servers want
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      And the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
      And the setting credentials.shop.format = "Basic x-access-token:{secret}"
      When coder sends "GET {market}/echo" through the proxy
      Then what reached the market signs in as "x-access-token:sesame-4711"
      And the answer mentions "[redacted]"

    @PXY-11
    Scenario: A program's variables hold a placeholder, and not the secret
      Given the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
      When someone runs `lictor proxy env --agent coder --address 127.0.0.1:7421 --json`
      Then the answer gives "SHOP_SECRET" as "lictor-placeholder-shop"
      And the answer gives "https_proxy" as "http://coder:{token of coder}@127.0.0.1:7421"
      And the answer gives "NO_PROXY" as ""
      But the output does not mention "sesame-4711"

  Rule: A request that needs a person never runs without its caller

    @PXY-12
    Scenario: A request runs if it is approved while it waits
      Given the setting proxy.approval_wait = "60s"
      And the rules:
        | id   | effect | actions    | resources   |
        | push | ask    | http:write | {market}/** |
      And coder sends "POST {market}/orders" through the proxy, with the body "a desk", and waits
      When alice approves the call
      Then the request that waited at the proxy is answered
      And the answer is "accepted"
      And what reached the market has the body that was sent
      And the call is journaled as "parked, decided, opened, closed"

    @PXY-13
    Scenario: A request that is still parked is told so, and is never a success
      Given the rules:
        | id   | effect | actions    | resources   |
        | push | ask    | http:write | {market}/** |
      When coder sends "POST {market}/orders" through the proxy, with the body "a desk"
      Then the answer is "pending_approval"
      And the HTTP status is 403
      And the answer mentions "send the same request again"
      And 0 requests reached the market
      And the call is journaled as "parked"

    @PXY-14
    Scenario: An approval serves the same large push when it is sent again, once
      Given the rules:
        | id   | effect | actions    | resources   |
        | push | ask    | http:write | {market}/** |
      And coder sends "POST {market}/app.git/git-receive-pack" through the proxy, with a body of "3 MiB", with the header "expect: 100-continue"
      And alice approves the call
      And the same request goes through the proxy again
      When the same request goes through the proxy again
      Then the answer is "pending_approval"
      And 1 request reached the market
      And what reached the market has the body that was sent
      And the first call is journaled as "parked, decided, opened, closed"

  Rule: The request and the answer are passed on as they are

    @PXY-15
    Scenario: A scoped package's name keeps its escape, and hop-by-hop headers stay behind
      Given the rules:
        | id  | effect | actions   | resources               |
        | npm | allow  | http:read | {market without TLS}/** |
      When coder sends "GET {market without TLS}/@acme%2Fwidget" through the proxy, with the header "connection: x-private", with the header "x-private: 1"
      Then what reached the market mentions "GET /@acme%2Fwidget"
      But what reached the market does not mention "x-private"

    @PXY-16
    Scenario: A redirect is passed back, not followed
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When coder sends "GET {market}/moved" through the proxy
      Then the HTTP status is 302
      And the proxied answer has the header "location" with "/orders"
      And 1 request reached the market

    @PXY-17
    Scenario: An idempotency key is the server's business
      Given the rules:
        | id  | effect | actions    | resources   |
        | web | allow  | http:write | {market}/** |
      And coder sends "POST {market}/orders" through the proxy, with the header "idempotency-key: order-17"
      When the same request goes through the proxy again
      Then 2 requests reached the market
      And what reached the market mentions "order-17"

    @PXY-18
    Scenario: HEAD gives the length of the body that it leaves out
      Given the rules:
        | id  | effect | actions   | resources               |
        | web | allow  | http:read | {market without TLS}/** |
      When coder sends "HEAD {market without TLS}/orders" through the proxy
      Then the proxied answer has the header "content-length" with "2"
      And the proxied answer ends in good order

    @PXY-19
    Scenario: gRPC has HTTP/2 on both sides, and its trailers
      Given the rules:
        | id  | effect | actions    | resources   |
        | web | allow  | http:write | {market}/** |
      When coder sends "POST {market}/grpc" through the proxy, over HTTP/2, with the header "te: trailers", with the body "ask"
      Then the proxied answer has the trailer "grpc-status" with "7"
      And what reached the market was in HTTP/2
      And what reached the market mentions "trailers"

    @PXY-20
    Scenario Outline: A <size> archive that is served as compressed keeps its checksum
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      When coder sends "GET {market}/<size>.tar.gz" through the proxy, with the header "accept-encoding: <accepted>"
      Then the proxied answer is byte for byte the market's archive of <KiB> KiB
      And the proxied answer has the header "content-encoding" with "gzip"

      Examples:
        | size  | KiB  | accepted |
        | small | 4    | identity |
        | large | 1500 | gzip     |

    @PXY-21 @guards-scrubbing
    Scenario Outline: A secret in a <size> compressed answer does not arrive
      Given the rules:
        | id  | effect | actions   | resources   |
        | web | allow  | http:read | {market}/** |
      And the credential "sesame-4711" is bound to "{market}/**", and comes from a variable
      When coder sends "GET {market}/echo/<size>.tar.gz" through the proxy
      Then the proxied answer <ends>
      And "sesame-4711" is in no answer, log, trace or stored byte

      Examples:
        | size  | ends               |
        | small | ends in good order |
        | large | breaks off         |
