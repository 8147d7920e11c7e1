"""Where numbers are computed: compiled kernels, threads and devices."""
