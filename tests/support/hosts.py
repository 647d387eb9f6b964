"""A network with instances and their records, for tests with the real AWS provider."""

NETWORK = """
provider "aws" { region = "us-east-1" }
variable "step" {
  type    = number
  default = 0
}

resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}
resource "aws_subnet" "main" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  availability_zone       = "us-east-1a"
}
resource "aws_security_group" "main" { vpc_id = aws_vpc.main.id }
resource "aws_key_pair" "main" {
  key_name   = "main"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}
data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
  filter {
    name   = "name"
    values = ["al2023-ami-2023*-x86_64"]
  }
}
"""
RESIZED = 'var.step == 0 ? "t3.nano" : "t3.micro"'


def instance(name, more="", type='"t3.nano"', public=True):
    return f"""
resource "aws_instance" "{name}" {{
  ami                         = data.aws_ami.linux.id
  instance_type               = {type}
  subnet_id                   = aws_subnet.main.id
  key_name                    = aws_key_pair.main.key_name
  vpc_security_group_ids      = [aws_security_group.main.id]
  associate_public_ip_address = {str(public).lower()}
  {more}
}}
"""


def record(name, type, values):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "{name}"
  type    = "{type}"
  ttl     = 60
  records = {values}
}}
"""


def alias(name, target, zone_id):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "{name}"
  type    = "A"
  alias {{
    name                   = {target}
    zone_id                = {zone_id}
    evaluate_target_health = false
  }}
}}
"""


def records(name, source):
    return record(name, "A", f"[{source}.public_ip]") + record(
        f"{name}-dns", "CNAME", f"[{source}.public_dns]"
    )


def host(name, more="", **options):
    return instance(name, more, **options) + records(name, f"aws_instance.{name}")


def power(name, *states):
    """`states` has one for each step."""
    return f"""
resource "aws_ec2_instance_state" "{name}" {{
  instance_id = aws_instance.{name}.id
  state       = split(" ", "{" ".join(states)}")[var.step]
}}
"""


class Site:
    """The configuration changes with `var.step`."""

    def __init__(self, project, aws, *blocks, plugins=None):
        self.project, self.aws = project, aws
        self.write(*blocks)
        project.init(plugins=plugins)

    def write(self, *blocks):
        self.project.write("main.tf", NETWORK + "\n".join(blocks))

    def stored(self, name, index=0):
        key = "managed", "aws_instance", name
        (found,) = [r for r in self.project.state()["resources"] if (r["mode"], r["type"], r["name"]) == key]
        return found["instances"][index]["attributes"]

    def id(self, name):
        return self.stored(name)["id"]

    def stop(self, *names):
        self.aws.client("ec2").stop_instances(InstanceIds=[self.id(name) for name in names])

    def apply(self, step, *flags, saved=False, rounds=0):
        """One apply, which must send only final values and leave an empty plan. Gives all that it said.

        With no further round, as from a saved plan, the effects alone must have got it right.
        """
        self.aws.log.clear()
        if saved:
            text = self.project.plan("-out=saved", *flags, step=step).text
            result = self.project.run("apply", "saved")
            assert result.code == 0, result.output
            with self.aws.unlogged():
                after = self.project.plan(*flags, step=step)
            assert after.is_empty, after.output
        else:
            text, result = "", self.project.apply(*flags, step=step)
        assert result.text.count("Settling, round") == rounds, result.output
        assert not self.aws.log.refused
        for sent in self.sent:
            if sent.name.endswith("example.com.") and not sent.alias:
                assert sorted(sent.values) == self.published(sent.name, sent.type), f"{sent} was stale"
        return text + result.text

    @property
    def sent(self):
        return [r for batch in self.aws.log.batches for action, r in batch.changes if action != "DELETE"]

    def published(self, name, type="A"):
        full = name.rstrip(".").removesuffix(".example.com") + ".example.com"
        return self.aws.records("example.com").get((full, type))

    def address(self, name, instance=None, index=0):
        """The address that a host's records give, which must be its true one, and the stored one."""
        stored = self.stored(instance or name, index)
        live = self.aws.instance(stored["id"])
        assert self.aws.resolve(f"{name}.example.com") == [live["PublicIpAddress"]] == [stored["public_ip"]]
        assert self.published(f"{name}-dns", "CNAME") == [live["PublicDnsName"]] == [stored["public_dns"]]
        return live["PublicIpAddress"]
