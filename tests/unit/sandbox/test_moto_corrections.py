"""Our corrections to moto."""

import sys

import pytest


@pytest.fixture
def ec2(aws):
    return aws.client("ec2")


@pytest.fixture
def launch(ec2):
    def launch(**options):
        image = ec2.describe_images(Owners=["amazon"])["Images"][0]["ImageId"]
        return ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1, **options)["Instances"][0][
            "InstanceId"
        ]

    return launch


def test_only_a_stop_releases_an_automatic_address(aws, ec2, launch):
    id = launch()
    first = aws.public_ip(id)
    ec2.start_instances(InstanceIds=[id])
    ec2.reboot_instances(InstanceIds=[id])
    assert aws.public_ip(id) == first
    ec2.stop_instances(InstanceIds=[id])
    assert aws.public_ip(id) is None
    assert "Association" not in aws.instance(id)["NetworkInterfaces"][0]
    ec2.start_instances(InstanceIds=[id])
    assert aws.public_ip(id) not in (first, None)


def test_an_elastic_ip_is_kept_moved_displaced_and_freed(aws, ec2, launch):
    def holders():
        return [address.get("InstanceId") or None for address in ec2.describe_addresses()["Addresses"]]

    a, b = launch(), launch()
    one, two = ec2.allocate_address(), ec2.allocate_address()
    ec2.associate_address(AllocationId=one["AllocationId"], InstanceId=a)
    ec2.stop_instances(InstanceIds=[a])
    assert aws.public_ip(a) == one["PublicIp"]
    ec2.start_instances(InstanceIds=[a])
    assert aws.public_ip(a) == one["PublicIp"]

    ec2.associate_address(AllocationId=one["AllocationId"], InstanceId=b, AllowReassociation=True)
    assert aws.public_ip(b) == one["PublicIp"]
    assert aws.public_ip(a) not in (one["PublicIp"], None)

    ec2.associate_address(AllocationId=two["AllocationId"], InstanceId=b)
    assert holders() == [None, b]
    ec2.terminate_instances(InstanceIds=[b])
    assert (holders(), aws.public_ip(b)) == ([None, None], None)


def test_a_public_name_needs_dns_hostnames(aws, ec2, launch):
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    id = launch(NetworkInterfaces=[{"DeviceIndex": 0, "SubnetId": subnet, "AssociatePublicIpAddress": True}])
    assert not aws.instance(id).get("PublicDnsName")
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    assert aws.public_ip(id).replace(".", "-") in aws.instance(id)["PublicDnsName"]
    assert aws.instance(launch())["PublicDnsName"]


def test_an_instance_says_that_it_has_no_enclave(aws, launch):
    assert aws.instance(launch())["EnclaveOptions"] == {"Enabled": False}


def test_dhcp_options_keep_the_tags_they_were_made_with(ec2):
    tags = [{"Key": "Name", "Value": "main"}]
    made = ec2.create_dhcp_options(
        DhcpConfigurations=[{"Key": "domain-name", "Values": ["example.com"]}],
        TagSpecifications=[{"ResourceType": "dhcp-options", "Tags": tags}],
    )["DhcpOptions"]
    (found,) = ec2.describe_dhcp_options(DhcpOptionsIds=[made["DhcpOptionsId"]])["DhcpOptions"]
    assert found["Tags"] == tags


def test_a_certificate_is_issued_once_its_records_are_in_dns(aws, zone):
    def described():
        return acm.describe_certificate(CertificateArn=arn)["Certificate"]

    acm = aws.client("acm")
    names = {"DomainName": "a.example.com", "SubjectAlternativeNames": ["b.example.com"]}
    arn = acm.request_certificate(ValidationMethod="DNS", **names)["CertificateArn"]
    for option in described()["DomainValidationOptions"]:
        assert described()["Status"] == "PENDING_VALIDATION"
        aws.put(zone, option["ResourceRecord"]["Name"], "CNAME", option["ResourceRecord"]["Value"])
    assert described()["Status"] == "ISSUED"


def test_a_conditional_put(aws, refusal):
    s3 = aws.client("s3")
    s3.create_bucket(Bucket="states")
    put = {"Bucket": "states", "Key": "env:/a b/lock", "IfNoneMatch": "*"}
    s3.put_object(Body=b"first", **put)
    assert "PreconditionFailed" in refusal(s3.put_object, Body=b"second", **put)
    assert s3.get_object(Bucket="states", Key=put["Key"])["Body"].read() == b"first"


def test_a_call_that_moto_lacks_fails_at_once(ec2, refusal):
    assert "cannot serve ec2:DescribeIpams" in refusal(ec2.describe_ipams)


def test_a_service_whose_library_is_missing_says_what_to_install(aws, monkeypatch):
    monkeypatch.setitem(sys.modules, "joserfc", None)
    cognito = aws.client("cognito-idp")
    with pytest.raises(cognito.exceptions.ClientError, match=r"Install .moto\[server\]"):
        cognito.list_user_pools(MaxResults=1)
