"""What "run the tests" means: a case file or a pytest suite, behind one protocol."""
