"""The worker that runs CrossHair, an optional extra, on two versions of a program."""
