"""Many fits at once, in local processes or on a cluster, with their results cached."""
