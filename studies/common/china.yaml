# The four Chinese universes, from the whole-market store. Each fit learns from all of it, and serves all four.
universes:
  csi300: {data.members: cn/csi300_members.csv}
  csi500: {data.members: cn/csi500_members.csv}
  csi1000: {data.members: cn/csi1000_members.csv}
  market: {backtest: {strategy: top_k, top_k: 200, drop: 40}}
set:
  data: {path: cn/all, sectors: cn/sectors.csv, learn_from: all}
  backtest.capacity: [100000000]
walk_forward: {train_from: "2013-07-01", test_from: "2019-07-01", count: 6}
