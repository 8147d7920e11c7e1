# Loom's six walk-forward years through the default portfolio. The result is the table `backtest`.
methods: [loom]
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.sectors: cn/sectors.csv}
  csi500: {data.path: cn/bars.parquet, data.members: cn/csi500_members.csv, data.sectors: cn/sectors.csv}
walk_forward: {train_from: "2013-07-01", test_from: "2019-07-01", count: 6}
set:
  backtest.strategy: optimized
