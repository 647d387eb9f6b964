"""trueup plans and applies Terraform configurations. The command is the public interface."""

__version__ = "0.3.0"

# The Terraform release whose formats trueup writes, and which it names as its own.
TERRAFORM_LEVEL = "1.15.5"
# The newest release whose language it reads.
LANGUAGE_LEVEL = "1.16.0"
