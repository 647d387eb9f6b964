# Run it with: trueup sandbox examples/adopt -- sh demo.sh
set -eu
: "${TRUEUP_SANDBOX:?this script is for trueup sandbox}"

echo "== A zone that this configuration knows nothing of"
trueup -chdir=existing apply -auto-approve | tail -n 1

echo "== Adopt it"
trueup adopt example.com -out=example.com.tf
cat example.com.tf

echo "== The apply only imports, and leaves nothing to do"
trueup apply -auto-approve | tail -n 1
trueup plan -detailed-exitcode
