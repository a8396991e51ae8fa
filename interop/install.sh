#!/usr/bin/env bash
# Installs the pinned runtimes and checkers under target/interop. What is up to date is left alone.
set -euo pipefail
cd "$(dirname "$0")"

home="$(dirname "$PWD")/target/interop"
mkdir -p "$home/bin" "$home/node" "$home/provider" "$home/python"
export PATH="$home/tools/bin:$PATH"

bounded() { timeout 300 "$@"; }

# From 22.18, Node runs TypeScript as it stands.
has_node() {
  node -e 'const [a, b] = process.versions.node.split("."); process.exit(a > 22 || (a == 22 && b >= 18) ? 0 : 1)' 2>/dev/null
}

install_tools() {
  if ! { has_node && command -v uv >/dev/null; }; then
    command -v micromamba >/dev/null || {
      echo "interop needs uv and Node 22.18 or later on PATH, or micromamba to install them." >&2
      exit 1
    }
    bounded micromamba create --yes --quiet --prefix "$home/tools" --channel conda-forge \
      nodejs=22 uv python=3.11
    hash -r
  fi
  # The runtimes get an empty environment, where a version manager's shim would not work.
  ln -sf "$(node -p process.execPath)" "$home/bin/node"
}

# The package in the folder $1 goes to $2.
install_node() {
  cmp -s "$1/package-lock.json" "$2/installed.json" && return
  cp "$1/package.json" "$1/package-lock.json" "$2"
  (cd "$2" && bounded npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp "$1/package-lock.json" "$2/installed.json"
}

# One environment each, since the runtimes want different major versions of `mcp`.
install_python() {
  for requirements in {harness,live,packet,sdks}/requirements.txt runtimes/*/requirements.txt; do
    environment="$home/python/$(basename "$(dirname "$requirements")")"
    [[ -x $environment/bin/python ]] || bounded uv venv --quiet --clear --python 3.11 "$environment"
    bounded uv pip sync --quiet --python "$environment" "$requirements"
  done
}

install_tools
install_node . "$home/node" &
node_install=$!
install_node provider "$home/provider"
install_python
wait "$node_install"

# Node looks for packages beside the file that imports them.
rm -rf "$home/node/runtimes"
cp -R runtimes tsconfig.json "$home/node"
cp provider/provider.ts tsconfig.json "$home/provider"
