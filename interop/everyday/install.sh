#!/usr/bin/env bash
# Installs the programs that the cases need beyond the system's, under target/interop/everyday.
set -euo pipefail
cd "$(dirname "$0")/../.."

home="$PWD/target/interop/everyday"
packages=(python=3.13 nodejs=22 pip uv websockets git-lfs)

[[ $(cat "$home/installed" 2>/dev/null) == "${packages[*]}" ]] && exit
command -v micromamba >/dev/null || {
  echo "Without micromamba, only the programs on PATH are used: ${packages[*]}" >&2
  exit
}
rm -rf "$home"
timeout 600 micromamba create --yes --quiet --prefix "$home" --channel conda-forge "${packages[@]}"
echo "${packages[*]}" >"$home/installed"
