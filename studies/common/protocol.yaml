# What the protocol_* studies share. docs/protocols.md has each protocol, and where ours departs from it.
methods:  # validation only chooses, as in the protocols
  lightgbm: {set: {lightgbm.refit: false, data.learn_from: members}}
  libraries: {set: {libraries.refit: false}}
  loom: {set: {loom.refit: false}}
universes:
  csi300: {data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
set:
  data: {path: cn/all, sectors: cn/sectors.csv, learn_from: all}
  # They pay 5 bp to buy and 15 bp to sell, and have no impact and no cap on volume.
  backtest: {cost_bps: 10, stamp_duty: false, slippage_bps: 0, impact: 0, max_volume_share: null, capital: 100000000}
budgets:
  reduced: {seeds: [0]}
  full: {seeds: [0, 1, 2]}
