# The folds on which loom was designed: five test years that end before the walk-forward study's begin.
methods:
  alpha158:
  lightgbm:
  loom:
  loom_policy: {method: loom, set: {loom.search: alphapareto}}
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
walk_forward: {train_from: "2010-01-01", test_from: "2014-07-01", count: 5}
