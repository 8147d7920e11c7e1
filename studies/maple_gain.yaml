# MAPLE beside the one-alpha Transformer, on its paper's years, label and portfolio.
extends: common/maple
methods: [one_alpha, maple]
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  sp500:
    data.path: us/bars.parquet
    data.members: us/sp500_members.csv
    data.benchmark: us/spy_index.csv
    data.market: us
    backtest.cost_bps: 5
