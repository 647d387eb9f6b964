# All that adopt needs to start from. demo.sh writes the rest.

provider "aws" {
  region = "us-east-1"
}
