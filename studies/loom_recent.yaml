# The months after loom_china's six years, in which styles turned.
extends: common/china
methods: [libraries, loom]
walk_forward: {test_from: "2025-07-01", count: 1, test_months: 10}
seeds: [0, 1, 2]
