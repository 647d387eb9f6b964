"""trueup plans and applies Terraform configurations. The command is the public interface."""

__version__ = "0.2.0"

# The Terraform release whose language and formats trueup follows.
TERRAFORM_LEVEL = "1.15.5"
