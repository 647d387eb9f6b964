# Run it with: trueup sandbox examples/undo -- sh demo.sh
# That sandbox plays the real account, and the rehearsal is a second one inside it.
set -eu
: "${TRUEUP_SANDBOX:?This demo runs only inside trueup sandbox}"

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

run trueup apply -auto-approve -format=dns

printf '\nA bad change: a new address, and the mail record goes with it.\n'
printf 'address = "192.0.2.20"\nmail = false\n' > bad.auto.tfvars
run trueup sandbox -from-live . -- trueup apply -auto-approve -format=dns

printf '\nIt is applied anyway.\n'
run trueup apply -auto-approve -format=dns -compact-warnings
run trueup history
run trueup undo -auto-approve

run rm bad.auto.tfvars
run trueup plan -detailed-exitcode -format=dns
