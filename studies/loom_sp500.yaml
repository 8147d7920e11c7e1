# A market that played no part in loom's design: the walk-forward study's six years, in three folds.
methods: [libraries, loom]
seeds: [0, 1, 2]
universes:
  sp500:
    data: {path: us/bars.parquet, members: us/sp500_members.csv, benchmark: us/spy_index.csv, market: us}
    data.sectors: us/sectors.csv
    backtest.cost_bps: 5
walk_forward: {train_from: "2010-01-01", test_from: "2019-07-01", count: 3, test_months: 24}
