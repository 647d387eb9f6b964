#!/bin/sh
# Run by `make demo-ec2`, inside the sandbox. The AWS provider waits 10 to 20 seconds at each step.
set -eu
: "${TRUEUP_SANDBOX:?This makes an instance, so run it in the sandbox: make demo-ec2}"

dns() {
	python -c '
import sys, dns.message, dns.query
question = dns.message.make_query("bastion.example.com", "A")
reply = dns.query.udp(question, "127.0.0.1", timeout=10, port=int(sys.argv[1]))
print(*(value for answer in reply.answer for value in answer))
' "$TRUEUP_SANDBOX_DNS_PORT"
}

# A title, then the arguments of one apply. Fails unless DNS is right and the next plan is empty.
step() {
	printf '\n==== %s\n' "$1"
	shift
	trueup apply -auto-approve "$@"
	trueup plan -detailed-exitcode "$@" >/dev/null 2>&1
	address=$(trueup output -raw public_ip)
	answer=$(dns)
	printf '\n==== The instance has %s. DNS answers %s. The next plan is empty.\n' "${address:-no address}" "${answer:-nothing}"
	[ "$answer" = "$address" ]
}

trueup init
step "1. Create a host and its record"
step "2. Resize it: it comes back with another address, and the record follows" -var size=t3.micro
step "3. Stop it: it has no address, so the record is withdrawn" -var size=t3.micro -var power=stopped
step "4. Start it: the record returns" -var size=t3.micro
