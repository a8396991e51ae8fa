#!/usr/bin/env bash
# Runs a real model through the host. Its arguments go to pytest. See docs/live.md.
set -euo pipefail
root="$(cd "$(dirname "$0")/../.." && pwd)"
home="$root/target/live"
python="$root/target/interop/python/live/bin/python"
mkdir -p "$home"

if [[ -z ${LLAMA_SERVER:-} ]]; then
  LLAMA_SERVER="$home/llama/bin/llama-server"
  if [[ ! -x $LLAMA_SERVER ]]; then
    command -v micromamba >/dev/null || {
      echo "Set LLAMA_SERVER to llama.cpp's llama-server, or install micromamba to fetch it." >&2
      exit 1
    }
    timeout 900 micromamba create --yes --quiet --prefix "$home/llama" --channel conda-forge \
      'llama.cpp=9222=cpu*'
  fi
fi
server="$(command -v "$LLAMA_SERVER")" || {
  echo "LLAMA_SERVER is $LLAMA_SERVER, which is no program." >&2
  exit 1
}
LLAMA_SERVER="$(realpath --no-symlinks "$server")"

model="${LICTOR_LIVE_MODEL:-HuggingFaceTB/SmolLM2-135M-Instruct}"
LLAMA_GGUF="$(timeout 1800 "$python" -P "$root/interop/live/weights.py" "$model" "$home/models")"
export LLAMA_SERVER LLAMA_GGUF

echo "$model, served by llama.cpp $("$LLAMA_SERVER" --version 2>&1 | grep '^version')"
cd "$root/interop"
exec "$python" -B -m pytest -q -rfEs --tb=short --basetemp="$home/hosts" \
  live/test_models.py live/test_loop.py "$@"
