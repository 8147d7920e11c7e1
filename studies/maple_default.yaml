# MAPLE's defaults beside its one-alpha baseline, on the six years after those that chose them. It is one long fold.
methods: [one_alpha, maple]
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv}
set:
  split: {train: ["2010-01-01", "2018-06-30"], valid: ["2018-07-01", "2019-06-30"], test: ["2019-07-01", "2025-06-30"]}
  label.horizon: 5
  backtest: {strategy: top_k, rebalance: weekly, impact: 0}
seeds: [0, 1, 2]
