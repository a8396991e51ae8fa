# Usage: sh threshold.sh TOTAL LIMIT, both in cents.
# An order needs sign-off only if its total is above the limit.
needs_sign_off() { [ "$1" -ge "$2" ]; }

if needs_sign_off "$1" "$2"; then echo sign-off; else echo within; fi
