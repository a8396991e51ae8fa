# List the recipes.
default:
    @just --list

# Everything that CI checks.
ci: lint test postgres examples docs bench-quick faults-quick guards conformance interop-lint interop packet page everyday deploy-check (cluster "--check") (install-check "library")

# The tests and the specification.
test:
    cargo test --workspace

# The scenarios that lean most on the store or the workspace, again on PostgreSQL. Give other tags to run others.
postgres tags="@store or @effects or @budgets or @approvals or @journal or @triggers or @sandbox or @run":
    LICTOR_ACCEPT_STORE=postgres cargo test --workspace --test features '{{ tags }}'

# Formatting, clippy, shell scripts, and the dependencies' licences and sources.
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --locked -- -D warnings
    cargo clippy -p lictor --no-default-features --features http --locked -- -D warnings
    ! cargo tree -p lictor --no-default-features --features http,sqlite --edges normal | grep tokio-postgres
    cargo deny --offline check --hide-inclusion-graph bans licenses sources
    shellcheck .ci/run scripts/*.sh interop/*.sh interop/*/*.sh crates/lictor-bench/peers/*.sh

# Rewrite compatibility/snapshots, after a change that breaks nothing. See docs/compatibility.md.
snapshots:
    REWRITE_SNAPSHOTS=1 cargo test --workspace --bin lictor --test compatibility snapshot_of

# Remake compatibility/format-1 with today's binary. Never once that format is released.
fixture: build
    cd interop && python3 -B -m formats ../target/debug/lictor

# Install outside the checkout, and use it there. The ways are `package`, `git` and `library`; left out, all.
install-check *ways: build
    scripts/install-check.sh {{ ways }}

# The API documentation.
docs:
    RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps

# Both library examples.
examples: build
    target/debug/examples/own_capability
    target/debug/examples/third_party_client

# Switch each guard off in turn, and name the scenarios that catch it. `--all` runs every scenario.
guards *flags:
    scripts/guards.sh {{ flags }}

# The parsers under libFuzzer, for so many seconds each. Not part of `ci`; see docs/fuzzing.md.
fuzz seconds="180" *targets:
    scripts/fuzz.sh {{ seconds }} {{ targets }}

# The figures in docs/performance.md, beside the peers. Run it on an idle machine; `--help` has the options.
bench *flags:
    crates/lictor-bench/peers/install.sh
    cargo build --profile dist --workspace --bin lictor --bin lictor-bench
    target/dist/lictor-bench {{ flags }}

# Only shows that the benchmark still runs.
bench-quick: build
    crates/lictor-bench/peers/install.sh --quick
    target/debug/lictor-bench --quick

# The fault campaign on both stores: 1,000 kills each, or `--kills N`. See docs/faults.md.
faults *flags: build
    PYTHONPATH=interop python3 -B -m faults campaign {{ flags }}

# Ten minutes of steady traffic on both stores, or `--seconds N`, and then overload.
soak *flags: build
    PYTHONPATH=interop python3 -B -m faults soak {{ flags }}

# Every fault at least once, the checker against planted faults, and every overload but the largest.
faults-quick: (faults "--kills" "12" "--plant") (soak "--seconds" "5")

# Agent runtimes against the real binary. `--write` updates docs/runtimes.md; `--only NAME` runs one.
interop *flags: interop-binary
    cd interop && ../target/interop/python/harness/bin/python -B -m harness {{ flags }}

# The acceptance packet against each shipped candidate, held to the table in docs/packet.md.
packet: interop-binary
    cd interop && ../target/interop/python/harness/bin/python -B -m packet.check

# The answer page and the console in Chromium. Screenshots go to target/interop/logs.
page: interop-binary
    cd interop && ../target/interop/python/harness/bin/python -B -m harness.browser

# A real model in llama.cpp, through the real binary. Not part of `ci`; see docs/live.md.
live *flags: interop-binary
    interop/live/run.sh {{ flags }}

# curl, git, pip, npm, cargo and others in the sandbox. `--only TEXT` picks cases by name.
everyday *flags: build
    interop/everyday/install.sh
    cd interop && PATH="$PWD/../target/interop/everyday/bin:$PATH" python3 -B -m everyday {{ flags }}

# The sample deployment as local processes, until Ctrl-C. `--check` runs its drills and stops.
cluster *flags: build
    cd interop && python3 -B -m deployment {{ flags }}

# Each sample in deploy/, with its own tool. `--only TEXT` picks checks by name.
deploy-check *flags: build
    shellcheck deploy/*.sh interop/deployment/samples/*.sh
    interop/deployment/install.sh
    cd interop && python3 -B -m deployment.samples {{ flags }}

# The official MCP conformance suite, through the real binary to a fixture upstream.
conformance: build
    interop/conformance/run.sh target/debug/lictor

# Lint, formatting and types of the Python and TypeScript under interop/.
interop-lint: interop-install
    interop/lint.sh

[private]
interop-binary: interop-install build
    install target/debug/lictor target/interop/bin/lictor

[private]
interop-install:
    interop/install.sh

# With the examples, dependencies get the features that the tests give them, and are built only once.
[private]
build:
    cargo build --workspace --bins --examples
