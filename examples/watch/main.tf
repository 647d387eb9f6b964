# A host and its name. demo.sh restarts the host behind trueup's back, while a watch runs.

provider "aws" {
  region = "us-east-1"
}

data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
}

resource "aws_instance" "bastion" {
  ami           = data.aws_ami.linux.id
  instance_type = "t3.nano"
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "bastion" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "bastion"
  type    = "A"
  ttl     = 60
  records = [aws_instance.bastion.public_ip]
}

output "id" {
  value = aws_instance.bastion.id
}
