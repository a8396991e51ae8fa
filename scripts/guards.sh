#!/usr/bin/env bash
# Shows that the specification can fail: switches each guard off in turn, and names the scenarios
# that notice.
#
#   scripts/guards.sh          for each guard, the scenarios tagged @guards-NAME
#   scripts/guards.sh --all    for each guard, every scenario
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."

case "$*" in
  "") all=false ;;
  --all) all=true ;;
  *) echo "usage: $0 [--all]" >&2; exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Copied out, since any other build replaces it with a binary that has no switch.
built=$(cargo build --workspace --bin lictor --examples --features lictor-cli/sabotage \
  --message-format json-render-diagnostics |
  sed -n 's/.*"executable":"\([^"]*\/lictor\)".*/\1/p')
cp "$built" "$work/lictor"

guards=$(grep -rhoE --include='*.rs' 'bypassed\("[^"]+"' crates | cut -d'"' -f2 | sort -u)
tagged=$({ grep -rhoE --include='*.feature' '@guards-[^ ]+' features || true; } | cut -d- -f2- | sort -u)

faults=0
fault() {
  echo "FAULT: $*" >&2
  faults=$((faults + 1))
}

# Runs scenarios with a guard off.
accept() {
  LICTOR_SABOTAGE=$1 "$work/lictor" accept "${@:2}" >"$work/$1.output" 2>"$work/$1.errors" || true
}

has_verdict() {
  tail -n 1 "$work/$1.output" | grep -qE '^[0-9]+ passed, [0-9]+ failed'
}

# The scenarios whose lines start with $2. An outline has failed if any row has: its other rows are
# the permitted twins.
ids() {
  sed -nE "s/^($2) +([A-Z]+-[0-9]+).*/\2/p" "$work/$1.output" | sort -u
}

for name in $(comm -13 <(echo "$guards") <(echo "$tagged")); do
  fault "a scenario is tagged @guards-$name, and there is no such guard"
done

# "none" names no guard, and makes the runner as impatient as it is below.
selection=(--tags "$(echo "$guards" | sed 's/^/@guards-/; 2,$s/^/or /' | paste -sd' ' -)")
if $all; then selection=(--fail-fast); fi
accept none "${selection[@]}"
if ! has_verdict none || [[ -n $(ids none FAILED) ]]; then
  grep -v '^ok ' "$work"/none.* --no-filename >&2 || true
  fault "the scenarios do not pass with every guard on, so their failing would prove nothing"
  exit 1
fi

# Four at a time, since a scenario that is going to fail mostly waits.
for guard in $guards; do
  while (($(jobs -rp | wc -l) >= 4)); do wait -n || true; done
  accept "$guard" --tags "@guards-$guard" &
done
wait

printf '%-22s %s\n' "GUARD" "CAUGHT BY"
for guard in $guards; do
  if ! has_verdict "$guard"; then
    fault "no scenario tagged @guards-$guard ran: $(cat "$work/$guard.errors")"
    continue
  fi
  for id in $(comm -23 <(ids "$guard" 'ok|FAIL') <(ids "$guard" FAILED)); do
    fault "$id is tagged @guards-$guard, and passes with that guard off"
  done
  if $all; then
    accept "$guard"
    has_verdict "$guard" || fault "the run without $guard reached no verdict: $(cat "$work/$guard.errors")"
  fi
  printf '%-22s %s\n' "$guard" "$(ids "$guard" FAILED | sort -V | paste -sd' ' -)"
done

cargo check --release -p lictor-core --features sabotage 2>"$work/errors" || true
grep -q 'must not be in a release build' "$work/errors" || fault "a release build took the switch"

if ((faults > 0)); then
  echo "$faults faults" >&2
  exit 1
fi
echo "Each of $(echo "$guards" | wc -l | tr -d ' ') guards is caught."
