# Table 2 is `backtest`: the top 50, swapping up to 5 a month. The paper's are in pareto_market.
extends: common/pareto
universes:
  csi800:
    data: {path: cn/bars.parquet, members: cn/csi800_members.csv, benchmark: cn/sse_composite_index.csv}
    discover.palette.ic: 0.085
set:
  backtest: {strategy: top_k, top_k: 50, drop: 5, rebalance: monthly, cost_bps: 15, stamp_duty: false}
budgets:
  full:
    methods: [alphaagent, rdagent]  # set agent.url and agent.model
