# Table 1, the test ICs, is `summary`. Figure 2 is `objectives`. The paper's third universe is in pareto_market.
extends: common/pareto
budgets:
  full:
    methods: [alphaagent, rdagent]  # set agent.url and agent.model
