# Loom against the ridge on the fixed libraries, over six test years, with the default portfolio on each index.
extends: common/china
methods: [libraries, loom]
seeds: [0, 1, 2]
