"""The tests that run in the guest, which is the one node of a cluster. tests/kubernetes/run starts them."""
