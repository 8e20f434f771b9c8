"""`find_adversarial_example`, as MIPVerify offers it. Import its public names from `solver` itself."""
