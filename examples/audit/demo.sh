# Run it with: trueup sandbox examples/audit -- sh demo.sh
set -eu
: "${TRUEUP_SANDBOX:?this script is for trueup sandbox}"

trueup apply -auto-approve | tail -n 1

echo "== Straight after an apply"
trueup audit

echo "== After three edits by hand"
trueup -chdir=by-hand apply -auto-approve >/dev/null
trueup audit && code=0 || code=$?
echo "audit exited with $code"
test "$code" = 2
