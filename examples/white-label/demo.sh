# Run it with: trueup sandbox examples/white-label -- sh demo.sh
set -eu
: "${TRUEUP_SANDBOX:?This demo runs only inside trueup sandbox}"

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# As `dig +norecurse -p $TRUEUP_SANDBOX_DNS_PORT @127.0.0.1 NAME TYPE` does, for machines without dig.
ask() {
  python - "$@" <<'PYTHON'
import os, sys
import dns.message, dns.query

name, type, *recurse = sys.argv[1:]
question = dns.message.make_query(name, type, flags=dns.flags.RD if recurse else 0)
reply = dns.query.udp(question, "127.0.0.1", port=int(os.environ["TRUEUP_SANDBOX_DNS_PORT"]), timeout=5)
print("\n".join(sorted(line for records in reply.answer or reply.authority for line in str(records).splitlines())))
PYTHON
}

run trueup apply -auto-approve
run trueup apply -auto-approve -compact-warnings -var shop_address=203.0.113.20
run trueup plan -detailed-exitcode -compact-warnings -var shop_address=203.0.113.20

printf '\nWhat the parent zone says of shop.example.com:\n'
ask shop.example.com NS
printf '\nThe record that was changed:\n'
ask www.shop.example.com A recurse
