import json

from trueup.aws.route53 import stored_form
from trueup.dns.recordset import Alias, RecordSet


def test_each_field_has_its_fixed_place():
    fields = {
        "name": "www.example.com.",
        "type": "A",
        "set_id": "one",
        "ttl": 60,
        "values": ("192.0.2.1",),
        "alias": Alias(name="to.example.com.", zone_id="Z1", evaluate_target_health=True),
        "policy": "weighted",
        "routing": (5,),
        "health_check": "h",
        "traffic_policy": "t",
    }
    stored = json.loads(
        '["www.example.com.","A","one",60,["192.0.2.1"],["to.example.com.","Z1",true],"weighted",[5],"h","t"]'
    )
    assert fields.keys() == set(RecordSet._fields) - {"verbatim"}, "A new field needs a stored form"
    assert stored_form.to_json(RecordSet(**fields)) == stored
    assert stored_form.from_json(stored) == RecordSet(**fields)

    later = RecordSet(**fields, verbatim="<Later />")
    assert stored_form.to_json(later) == [*stored, "<Later />"]
    assert stored_form.from_json([*stored, "<Later />"]) == later
