# The main comparison is `backtest`, and the parameters and times are `costs`.
extends: common/maple
methods:
  ranklstm:
  fingat:
  master:
  stockmixer:
  ci_sthpan:
  mera:
  dhmoe_our_reading: {method: dhmoe}
  alphamix:
  tips:
  one_alpha:
  maple:
  maple_both_tails: {method: maple, set: {maple.extreme_tails: both}}  # our default
baseline: maple
