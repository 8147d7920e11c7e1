# Whether the grammar `rich` helps the searches that write a token at a time, on years before the walk-forward study's.
methods:
  random:
  random_rich: {method: random, set: {discover.grammar: rich}}
  alphapareto:
  alphapareto_rich: {method: alphapareto, set: {discover.grammar: rich}}
universes:
  csi500: {data.path: cn/bars.parquet, data.members: cn/csi500_members.csv, data.sectors: cn/sectors.csv}
walk_forward: {train_from: "2011-07-01", test_from: "2016-07-01", count: 1, test_months: 35}
set:
  discover: {labels: ranked, refit: true, encoder: none}
  backtest: {strategy: top_k}
