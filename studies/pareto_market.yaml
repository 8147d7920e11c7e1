# All A-shares: the last column of Table 1 is `summary`, and Table 2 is `backtest`.
extends: common/pareto
universes:
  market:
    data: {path: cn/all, benchmark: cn/sse_composite_index.csv}
    discover.palette.ic: 0.25
set:
  backtest: {strategy: top_k, top_k: 50, drop: 5, rebalance: monthly, cost_bps: 15, stamp_duty: false}
budgets:
  long:
    seeds: [0, 1, 2]
  full:
    methods: [alphaagent, rdagent]  # set agent.url and agent.model
