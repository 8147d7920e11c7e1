# Table 10.
extends: common/pareto
universes:
  sp500:
    data: {path: us/bars.parquet, members: us/sp500_members.csv, benchmark: us/spy_index.csv, market: us}
    backtest.cost_bps: 5
budgets:
  full:
    methods: [alphaagent, rdagent]  # set agent.url and agent.model
