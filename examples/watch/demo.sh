# Run it with: trueup sandbox examples/watch -- sh demo.sh
set -eu
: "${TRUEUP_SANDBOX:?this script is for trueup sandbox}"

# `python` must have boto3, as the one that trueup is installed in does.
by_hand() {
  python -c "import boto3; boto3.client('ec2', 'us-east-1').$1(InstanceIds=['$id'])"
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
by_hand stop_instances
wait_for held
by_hand start_instances
wait_for changed
trap - EXIT
kill $watch
wait $watch
cat watch.log

echo "== The record and the state are true"
trueup plan -detailed-exitcode
