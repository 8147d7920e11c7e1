# Every value here is the default. A bad value is refused with its range.
seed: 0
threads: null            # null: every core, or 1 for each trial or study run
device: auto             # auto | cpu | cuda | cuda:N
workers: null            # processes for trials and study runs; null: cores / threads
cluster: null            # a Ray address, to send them there instead
preset: default          # paper: the papers' own choice, wherever a param that names the preset is null
models: [loom, alphapareto, maple]   # the methods that the pipeline fits: any that `alphaloom fit` takes

data:
  path: null             # daily bars: a file, a folder or a Qlib store; null: the synthetic demo market
  members: null          # symbol,start,end; null: every stock is a member
  learn_from: members    # members | all: the stocks that methods learn from. They are judged and traded on the members
  benchmark: null        # date,close
  sectors: null          # symbol,sector
  fundamentals: []       # files of symbol,announced and numbers; each is known from the next trading day
  fundamentals_max_age: 400  # calendar days for which an announced figure is carried forward
  weights: null          # date,symbol,weight: an index's weights, which give the benchmark and membership
  delistings: null       # symbol,date and optionally return: each stock's last day, and what its holders then got
  corrections: null      # rows of the findings file whose action you have changed
  suite: null            # your own Great Expectations suite, as JSON, for `validate` to run on the bars
  market: auto           # trading rules: cn | us | jp | none; auto: cn for A-share symbols, else none
  encoding: utf-8
  date_order: null       # dmy | mdy | ymd; needed only where the dates could be read two ways
  date_format: null      # as in "%d%b%Y", for dates that aren't recognised
  decimal: null          # point | comma; needed only where the numbers could be read two ways
  columns: {}            # headers that aren't recognised, as in {close: PX_LAST}; a list if there is no header
  rows: {}               # keep only these rows of the bars, as in {SERIES: EQ}
  stocks_only: true      # leave out the indices and funds that lie among the stocks
  fields: {}             # more columns to learn from, with units, as in {eps: price}: price | shares | money | ratio
  levels: quoted         # what Rank($close) sees: that day's raw price; rebased: the return since the stock's first bar
  prices: auto           # auto | raw | adjusted: whether an adjusting column has yet to be applied to the prices
  factor: auto           # auto | multiplier | divisor | event_multiplier | event_divisor: what adj_factor or split is
  qlib_volume: auto      # auto | raw | adjusted: how a Qlib store holds volume
  check_adjustment: true # judge the adjusted prices; false takes them as they come
  max_gigabytes: 16      # refuse bars that would need more memory

split:                   # each ["first", "last"], quoted; null: 70%, 15% and 15% of the days
  train: null
  valid: null
  test: null
  as_of: null            # the last day that those shares count, so later ones only join the test; null: see metrics/split.json

label:                   # the return from close t+lag to close t+lag+horizon
  horizon: 20
  lag: null              # null: the preset's, which is 1, or 0 for paper

discover:
  steps: 30000           # tokens written; the paper uses 250000
  formulas: null         # stop sooner, after this many distinct formulas
  pool_size: 10
  start: []              # your own formulas, or alpha158: they stay, and the search adds what they miss
  start_file: null       # more of them, in a file
  grammar: null          # scale_free | rich: with returns, gaps and the like as tokens | paper; null: the preset's, which is scale_free by default
  encoder: HuggingFaceTB/SmolLM2-135M-Instruct   # a Hugging Face name or folder | none | noise
  reward: pareto         # pareto | equal | ic
  shaping: null          # gain: what a formula adds to the pool | none: the pool's level; null: the preset's, gain by default
  fusion: null           # of draft and pool. centred: h * (1 + FFN(e)) | product: h * FFN(e); null: the preset's, centred by default
  pfs_noise: null        # returns: as large as the day's returns | code: as in the authors' code; null: the preset's, returns by default
  palette: {ic: 0.09, rre: 0.95, pfs: 0.93, dh: 0.8}
  l1: 0.005
  max_tokens: 15
  max_lookback: 100
  labels: raw            # raw | ranked: what it learns from. Every method has this and the next
  refit: false           # learn again through validation, once validation has made its choices
  ppo:
    environments: 64
    rollout: 2048
    batch: 256
    epochs: 8
    learning_rate: 0.001
    entropy: 0.01
    gae_lambda: null     # null: the preset's, which is 1, or 0.95 for paper

maple:                   # the other networks take these too. Any method may add a section of its name: fingat: {steps: 2000}
  steps: 1000            # of `batch` days each
  backbone: transformer  # transformer | gru | lstm | tcn | mamba
  alphas: 24
  horizon: 5             # of the label that it trains on; it is reported on label.horizon
  head: maple            # maple | attention | mlp | block | linear
  capacity_scaling: true
  spearman_weight: 1.0
  extreme_weight: 1.0
  extreme_tails: null    # both | top: the winners alone, which pays for volatility; null: the preset's, both, or top for paper
  diversity_weight: 0.1
  trim: 0.0              # the share of each tail of a day's labels that the loss leaves out
  scale_labels: false    # true: learn from returns over each stock's recent volatility
  window: 20
  width: 64
  dropout: 0.1
  learning_rate: 0.001
  batch: 1
  max_stocks: null       # a larger day is sampled in training, and summarised for attention | all; null: the preset's, 800, or all for paper
  check_every: 100       # steps between checks on validation
  patience: 10           # checks without a gain before it stops
  labels: raw
  refit: false

loom:                    # its search takes the budget and the other params of discover
  search: evolve         # evolve | random | alphapareto: who writes the candidates
  libraries: [alpha158, classics]   # the zoo's founders, with discover.start
  zoo: 100               # mined formulas that join them, at most
  max_correlation: 0.95  # of a mined formula with any other in the zoo
  ridge: null            # the linear model's penalty; null: 0.03 to 0.5, the more for fewer stock-days
  weight_decay: null     # the network's; null: 0.6 to 6, likewise
  linear_share: 0.3      # of the score; the rest is the network's
  labels: ranked
  horizons: 3            # labels in the blend that it learns, each half as long as the last
  neutral: 0.8           # the share of what sectors and styles explain that is taken out of them
  refit: true
  steps: 2500            # from here on, as for maple. Its three losses are added to the squared error
  alphas: 1
  head: mlp
  capacity_scaling: false
  spearman_weight: 0.0
  extreme_weight: 0.0
  diversity_weight: 0.0
  width: 64
  dropout: 0.0
  learning_rate: 0.003
  batch: 1
  max_stocks: null
  check_every: 500
  patience: 2

libraries:               # the sections from here to tune are for `alphaloom fit` and studies
  labels: ranked
  horizons: 3            # as for loom
  neutral: 0.8
  refit: true

alpha158:
  labels: ranked
  horizons: 1
  neutral: 0.0
  refit: true

lightgbm:
  trees: 400             # at most
  learning_rate: 0.05
  labels: ranked
  horizons: 1
  neutral: 0.0
  refit: true

mlp:
  draws: 3               # of its layers and learning rate, to choose from on validation
  learning_rate: 0.001   # of the first draw
  steps: 500
  batch: 4
  max_stocks: null       # as for maple
  dropout: 0.1
  check_every: 100
  patience: 10
  labels: ranked
  horizons: 1
  neutral: 0.0
  refit: true

evolve:
  candidates: 6000       # formulas that it breeds and tries
  pool_size: 20
  stocks: 2000           # that it samples, at most
  ridge: 0.05            # the penalty, beside a variance of 1 for each formula
  turnover: 0.2          # the further penalty of a formula that is wholly new after half of the label's horizon
  max_lookback: 240
  labels: ranked
  horizons: 3            # as for loom
  neutral: 0.8
  refit: true

gp:                      # it and the next three take their budget, pool and grammar from discover
  population: 1000
  tournament: 0.6        # the share of the population that competes for each parent

alphaqcm:
  bonus: 1.0             # for exploring: standard deviations of an action's return
  quantiles: 32
  updates: 8             # after every 64 formulas
  learning_rate: 0.0005

alphaforge:
  zoo: 100
  draws: 400             # formulas in each round
  predictor_steps: 200   # likewise
  generator_steps: 20

agent:                   # alphaagent and rdagent. A key goes in the environment variable ALPHALOOM_API_KEY
  url: null              # an OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
  model: null
  rounds: 50
  formulas: 10           # in each round
  temperature: 0.8       # null: the model's own
  max_tokens: 2000       # of a reply
  timeout: 120           # seconds
  retries: 4

tune:
  trials: 3              # for each method, the untuned run included
  seeds: 1               # runs per trial
  folds: 1               # validation windows per trial; the others are carved from train
  batch: 2               # trials proposed at a time
  prune: true
  space:                 # any param of a method, under its section: a list of choices, or a range
    discover:
      pool_size: {low: 5, high: 40, log: true}
    maple:
      diversity_weight: {low: 0.01, high: 0.5, log: true}
      extreme_tails: [both, top]

study:
  run: []                # files in studies/ that `dvc repro` runs too
  data: markets          # the folder that their data paths start from
  budget: reduced        # reduced: fits two cores | long: the papers' length, on CPUs | full: the paper's

backtest:
  strategy: null         # optimized | top_k | sleeves | long_short | weights; null: optimized, or top_k if that is set
  rebalance: null        # trading days | weekly | monthly; null: weekly if optimized, 5 for sleeves, 1 for weights, else monthly
  period: null           # ["first", "last"]; null: the test window
  tracking_error: 0.03   # the optimiser's mandate, down to half_life. A year, against the benchmark
  sector_band: 0.02      # the most active weight in a sector of data.sectors; null: no limit
  style_band: 0.2        # the most active exposure to a style, in z-scores; null: no limit
  max_active_weight: null # in one stock; null: 0.5% or two equal weights, and more above a tracking error of 3%
  max_turnover: null     # one way, at each rebalance but the first; null: no limit
  min_in_index: 0.8      # the least weight in the stocks of data.weights
  market_neutral: false  # true: as much short as long, against cash
  cost_aversion: 3       # a trade must be expected to earn this many times its cost
  ic: null               # of the scores with the next 20 days; null: from validation, or else 0.06
  half_life: null        # trading days in which a score's edge halves; null: from validation, or else 20
  top_k: null            # null: 50, or 5 for each sleeve
  drop: 5                # top_k: the most holdings swapped at one rebalance
  weighting: equal       # within a sleeve: equal | softmax
  quantiles: 5           # long_short, and the report's quantile returns
  capital: 100000000
  capacity: null         # the capitals of the capacity table; null: 0.1, 1, 10 and 100 times `capital`
  fill: close            # close | open | vwap, of the day after the scores
  cost_bps: 15           # commission, each side
  min_fee: null          # null: 5 in cn, else 0
  stamp_duty: true       # in cn, at each date's rate
  slippage_bps: 0        # each side
  impact: null           # x daily volatility x sqrt(share of the day's volume); null: the preset's, which is 1, or 0 for paper
  borrow_bps: 300        # a year, on short positions
  max_volume_share: 0.1  # of a day's volume; null: no cap
  delist_after: 10       # trading days with no row, unless data.delistings has the stock
  trials: null           # strategies tried in all, for the deflated ratios; null: the project's experiments on this test window, or a study's methods

live:                    # the daily job: the stage `live`, `alphaloom orders` and `alphaloom monitor`
  model: null            # one of the `models`, or NAME_tuned; null: the one with the best validation IC
  refit: monthly         # daily | weekly | monthly | quarterly: on the first run in each
  max_age: 100           # calendar days since the model's last bar, past which orders are refused
  calendar: auto         # an exchange of exchange_calendars, such as XHKG | weekdays; auto: that of data.market
  limit_band: 0.05       # how far an order's limit price lies from the last close
  study: null            # a walk-forward study, as NAME or NAME/UNIVERSE, whose ICs the monitor expects; null: the test window's
  max_gap: 0.01          # between the account's return and its backtest twin's, over 60 days
