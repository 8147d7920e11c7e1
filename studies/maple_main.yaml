# The main comparison is `backtest`, and the parameters and times are `costs`.
extends: common/maple
methods: [ranklstm, fingat, master, stockmixer, alphamix, tips, one_alpha, maple]
baseline: maple
