# Every value here is the default. docs/params.md has the ranges and the details.
seed: 0
threads: null            # null: every core
device: auto             # auto | cpu | cuda | cuda:N
preset: default          # paper: AlphaPareto's own grammar, reward and label

data:
  path: null             # daily bars; null: the synthetic demo market
  members: null          # symbol,start,end; null: every stock is a member
  benchmark: null        # date,close
  sectors: null          # symbol,sector
  market: auto           # trading rules: cn | us | jp | none; auto: cn for A-share symbols, else none
  encoding: utf-8
  date_order: null       # dmy | mdy | ymd; needed only where the dates could be read two ways
  decimal: null          # point | comma; likewise

split:                   # each ["first", "last"], quoted; null: 70%, 15% and 15% of the days
  train: null
  valid: null
  test: null

label:                   # the return from close t+lag to close t+lag+horizon
  horizon: 20
  lag: 1

discover:
  steps: 30000           # tokens written; the paper uses 250000
  formulas: null         # stop sooner, after this many distinct formulas
  pool_size: 10
  grammar: scale_free    # scale_free | paper
  encoder: HuggingFaceTB/SmolLM2-135M-Instruct   # a Hugging Face name or folder | none | noise
  reward: pareto         # pareto | equal | ic
  shaping: gain          # gain: what a formula adds to the pool; none: the pool's level, as in the paper
  palette: {ic: 0.09, rre: 0.95, pfs: 0.93, dh: 0.8}
  l1: 0.005
  max_tokens: 15
  max_lookback: 100
  ppo:
    environments: 64
    rollout: 2048
    batch: 256
    epochs: 8
    learning_rate: 0.001
    entropy: 0.01
