# MAPLE beside the one-alpha Transformer, on its paper's years, label and portfolio.
methods: [one_alpha, maple]
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  sp500:
    data.path: us/bars.parquet
    data.members: us/sp500_members.csv
    data.benchmark: us/spy_index.csv
    data.market: us
    backtest.cost_bps: 5
seeds: [0, 1, 2]
set:
  split.train: ["2008-01-01", "2019-12-31"]
  split.valid: ["2020-01-01", "2020-12-31"]
  split.test: ["2021-01-01", "2024-12-31"]
  label.horizon: 5
  maple.steps: 1000
  backtest.strategy: sleeves
