"""One run of a teacher's tests that looks only at how a submission treats them."""
