"""Make before break: the order of a plan's steps, worked out from what resolvers answer after each."""
