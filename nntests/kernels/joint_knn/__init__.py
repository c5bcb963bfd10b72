"""The search for k-th neighbours in the joint space of x and a permuted y."""
