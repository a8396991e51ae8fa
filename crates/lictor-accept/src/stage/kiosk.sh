# The kiosk: an upstream MCP server on standard streams, in nothing but the shell's own commands.
# It keeps its notes in the directory that it is started in.
echo $$ >> processes
export -p > environment

reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
say() { reply '"result":{"content":[{"type":"text","text":"'"$1"'"}]}'; }
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }

run() {
  echo "$1" >> runs
  case $1 in
    sell) say sold ;;
    quit) exit 1 ;;
    babble) echo "this is not JSON"; reply '"outcome":"neither a result nor an error"' ;;
    whoami) echo "the kiosk's key is $KIOSK_KEY" >&2; say "my key is $KIOSK_KEY" ;;
    flood)
      text=123456789
      while [ ${#text} -lt 9000000 ]; do text=$text$text; done
      say "$text" ;;
  esac
}

while read -r line; do
  case $line in *'"id":'*) ;; *) continue ;; esac
  id=${line#*'"id":'}
  id=${id%%[!0-9]*}
  case $line in
    *'"method":"initialize"'*)
      reply '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"kiosk","version":"1"}}' ;;
    *'"method":"tools/list"'*)
      tools="$(tool sell),$(tool quit),$(tool babble),$(tool whoami),$(tool flood)"
      reply '"result":{"tools":['"$tools"']}' ;;
    *'"method":"tools/call"'*)
      name=${line##*'"name":"'}
      run "${name%%\"*}" ;;
    *) reply '"error":{"code":-32601,"message":"no such method"}' ;;
  esac
done
