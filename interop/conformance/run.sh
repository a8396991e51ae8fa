#!/usr/bin/env bash
# Runs the official MCP conformance suite through a connector address of the given binary.
set -euo pipefail

here="$(cd "$(dirname "$0")" && pwd)"
root="$(dirname "$(dirname "$here")")"
home="$root/target/conformance"
run="$home/run"
export PATH="$home/node/bin:$PATH"

fail() {
  echo "conformance: $*" >&2
  exit 1
}

has_tools() {
  node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null &&
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

install_suite() {
  mkdir -p "$home"
  if ! has_tools; then
    command -v micromamba >/dev/null ||
      fail "this needs Node 22 and Python 3.11 or later on PATH, or micromamba to install them"
    timeout 300 micromamba create --yes --quiet --prefix "$home/node" --channel conda-forge \
      nodejs=22 python=3.11
    hash -r
  fi
  cmp -s "$here/package-lock.json" "$home/installed.json" && return
  cp "$here/package.json" "$here/package-lock.json" "$home"
  (cd "$home" && timeout 300 npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp "$here/package-lock.json" "$home/installed.json"
}

lictor() { "$run/lictor" --config "$run/lictor.toml" "$@"; }

start_host() {
  rm -rf "$run"
  mkdir -p "$run/workspace"
  cp -R "$here/fixture" "$here/lictor.toml" "$run"
  install "$1" "$run/lictor"
  touch "$run/host.out"
  "$run/lictor" --config "$run/lictor.toml" serve >"$run/host.out" 2>"$run/host.log" &
  host=$!
  trap 'kill "$host" && wait "$host"' EXIT
  for _ in {1..300}; do
    base="$(sed -n 's/^listening on //p' "$run/host.out")"
    [[ -n $base ]] && return
    kill -0 "$host" || break
    sleep 0.1
  done
  fail "the host did not start: $(cat "$run/host.log")"
}

# Prints the summary, or all of the output if the suite fails.
suite() {
  local revision="$1" log="$run/$1.log"
  shift
  if ! timeout 600 "$home/node_modules/.bin/conformance" server --url "$address" \
    --requirements "$revision" "$@" >"$log" 2>&1; then
    cat "$log"
    fail "$revision did not go as expected; the host's log is $run/host.log"
  fi
  sed -n '/SUMMARY/,$p' "$log"
}

check_the_manual() {
  local scenario reason
  while read -r _ scenario _ reason; do
    grep -qF "| \`$scenario\` | $reason |" "$root/docs/mcp.md" ||
      fail "docs/mcp.md does not show why $scenario fails"
  done < <(grep '^  - ' "$here/expected-failures.yaml")
}

install_suite
start_host "${1:?usage: run.sh PATH_TO_LICTOR}"
address="$(lictor connectors create --agent suite --as ops --url "$base")"
suite 2026-07-28
# It fails on a failure that is not listed, and on a listed scenario that passes.
suite 2025-11-25 --expected-failures "$here/expected-failures.yaml"
lictor audit verify
if grep -qF "${address##*/}" "$run/host.log"; then fail "the host logged its connector's secret"; fi
check_the_manual
