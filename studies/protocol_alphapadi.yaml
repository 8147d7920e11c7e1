# AlphaPADI's protocol: the 20-day return, and each day a twentieth of the money in the top fifth for 20 days.
extends: common/protocol
universes:
  csi300:
    data: {members: cn/csi300_members.csv, benchmark: cn/csi300_index.csv}
    backtest.top_k: 60
  csi500:
    data: {members: cn/csi500_members.csv, benchmark: cn/csi500_index.csv}
    backtest.top_k: 100
  sp500:
    data: {path: us/bars.parquet, members: us/sp500_members.csv, benchmark: us/spy_index.csv, market: us}
    data.sectors: us/sectors.csv
    data.learn_from: members  # the other stocks of these bars are there for joining later
    backtest.top_k: 100
set:
  split: {train: ["2016-01-01", "2020-12-31"], valid: ["2021-01-01", "2022-12-31"], test: ["2023-01-01", "2025-12-31"]}
  label: {horizon: 20, lag: 0}
  backtest: {strategy: sleeves, rebalance: 20, weighting: equal, fill: close}
