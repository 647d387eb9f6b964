# Run it with: trueup sandbox examples/watch -- sh demo.sh
set -eu
: "${TRUEUP_SANDBOX:?this script is for trueup sandbox}"

by_hand() {
  curl -fsS -o /dev/null --aws-sigv4 aws:amz:us-east-1:ec2 --user sandbox:sandbox "$AWS_ENDPOINT_URL" \
    -d "Action=$1&Version=2016-11-15&InstanceId.1=$id"
}

wait_for() {
  for _ in $(seq 120); do
    grep -q "$1" watch.log && return
    sleep 1
  done
  cat watch.log
  return 1
}

trueup init >/dev/null
trueup apply -auto-approve | grep "^Apply"
id=$(trueup output -raw id)

echo "== Start a watch, then stop and start the instance by hand"
trueup watch -interval=2s -auto-approve >watch.log &
watch=$!
trap 'kill $watch' EXIT
by_hand StopInstances
wait_for held
by_hand StartInstances
wait_for changed
trap - EXIT
kill $watch
wait $watch
cat watch.log

echo "== The record and the state are true"
trueup plan -detailed-exitcode
