"""States to start from, and the bucket and table of the S3 backend."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
FULL = (FIXTURES / "full-state.json").read_bytes()
BUILT_IN = 'provider["terraform.io/builtin/terraform"]'


def resource(name, *keys, module="", **fields):
    """A terraform_data whose id is its address, with one instance for each key."""
    instances = [
        {
            **({} if key is None else {"index_key": key}),
            "schema_version": 0,
            "attributes": {
                "id": f"{module}.{name}{'' if key is None else key}".lstrip("."),
                "input": None,
                "output": None,
                "triggers_replace": None,
            },
            **fields,
        }
        for key in keys or [None]
    ]
    data = {"mode": "managed", "type": "terraform_data", "name": name, "provider": BUILT_IN}
    return {**({"module": module} if module else {}), **data, "instances": instances}


def state_text(*resources, **fields):
    head = {"version": 4, "terraform_version": "1.5.7", "serial": 3, "lineage": "first", "outputs": {}}
    return json.dumps({**head, "resources": resources, **fields})


def ids(document):
    return sorted(i["attributes"]["id"] for found in document["resources"] for i in found["instances"])


class Remote:
    """The bucket "states" and the table "locks"."""

    def __init__(self, aws):
        self.s3, self.db = aws.client("s3"), aws.client("dynamodb")
        self.s3.create_bucket(Bucket="states")
        self.db.create_table(
            TableName="locks",
            KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )

    def keys(self):
        """Without the history, which is there to stay."""
        found = self.s3.list_objects_v2(Bucket="states").get("Contents", ())
        return [item["Key"] for item in found if ".history/" not in item["Key"]]

    def get(self, key="dns.tfstate"):
        return self.s3.get_object(Bucket="states", Key=key)["Body"].read()

    def put(self, data, key="dns.tfstate"):
        self.s3.put_object(Bucket="states", Key=key, Body=data)

    def state(self, key="dns.tfstate"):
        return json.loads(self.get(key))

    def items(self):
        found = self.db.scan(TableName="locks")["Items"]
        return {item["LockID"]["S"]: (item.get("Info") or item["Digest"])["S"] for item in found}

    def locks(self):
        return [k for k in self.keys() if k.endswith(".tflock")] + [
            k for k in self.items() if k[-4:] != "-md5"
        ]
