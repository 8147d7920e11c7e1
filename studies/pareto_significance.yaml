# Table 8 is the t over seeds in `paired`, with its sign reversed. It shares its runs with pareto_main.
extends: common/pareto
budgets:
  full:
    methods: [alphaagent, rdagent]  # set agent.url and agent.model
