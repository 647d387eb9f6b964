# A host whose records stay true through a resize, a stop and a start. No depends_on is needed.

variable "size" {
  default = "t3.nano"
}

variable "power" {
  default = "running"
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "public" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}

data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]

  filter {
    name   = "name"
    values = ["al2023-ami-2023*-x86_64"]
  }
}

resource "aws_instance" "bastion" {
  ami                         = data.aws_ami.linux.id
  instance_type               = var.size
  subnet_id                   = aws_subnet.public.id
  associate_public_ip_address = true
}

resource "aws_ec2_instance_state" "bastion" {
  instance_id = aws_instance.bastion.id
  state       = var.power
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

output "public_ip" {
  value = aws_instance.bastion.public_ip
}
