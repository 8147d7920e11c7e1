# Qlib's benchmark, which RD-Agent(Q) shares: the next day's return, and the top 50 with up to five swaps a day.
extends: common/protocol
universes:
  csi300: {data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  csi500: {data.members: cn/csi500_members.csv, data.benchmark: cn/csi500_index.csv}
set:
  split: {train: ["2008-01-01", "2014-12-31"], valid: ["2015-01-01", "2016-12-31"], test: ["2017-01-01", "2020-08-01"]}
  label: {horizon: 1, lag: 1}
  # In these years stamp duty is 10 bp on sales, which makes the protocol's costs exactly.
  backtest: {strategy: top_k, top_k: 50, drop: 5, rebalance: 1, fill: close, cost_bps: 5, stamp_duty: true}
