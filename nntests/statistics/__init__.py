"""Test statistics: the contract that they meet, and a file for each."""
