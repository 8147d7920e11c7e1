# Another market that played no part in loom's design. Its bars start in 2016, so it has four test years.
methods: [libraries, loom]
seeds: [0, 1, 2]
universes:
  nikkei225:
    data: {path: jp/bars.parquet, members: jp/nikkei225_members.csv, benchmark: jp/nikkei225_index.csv, market: jp}
    backtest.cost_bps: 5
walk_forward: {train_from: "2016-02-01", test_from: "2021-07-01", count: 2, test_months: 24}
