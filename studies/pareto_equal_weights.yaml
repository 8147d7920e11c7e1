# Appendix H.
extends: common/pareto
methods:
  equal_weights: {method: alphapareto, set: {discover.reward: equal}}
  alphapareto:
universes:
  csi800:
    data: {path: cn/bars.parquet, members: cn/csi800_members.csv, benchmark: cn/sse_composite_index.csv}
    discover.palette.ic: 0.085
