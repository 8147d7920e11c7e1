"""The methods' sections of `params.yaml`, in parts, so that each method inherits just the settings that it reads."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator

from alphaloom.params.kinds import Count, File, NonNegative, Positive, Section, Share, Whole


def _endpoint(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("should be an address such as http://127.0.0.1:8080/v1")
    return url


Labels = Literal["raw", "ranked"]
Library = Literal["alpha158", "classics", "alpha101", "alpha191"]
Backbone = Literal["transformer", "gru", "lstm", "tcn", "mamba"]
Head = Literal["maple", "attention", "mlp", "block", "linear"]
Tails = Literal["both", "top"]
Width = Annotated[Count, Field(multiple_of=8, le=1024)]
Alphas = Annotated[Count, Field(le=256)]
DropoutRate = Annotated[Share, Field(le=0.9)]
Trim = Annotated[Share, Field(le=0.25)]
Batch = Annotated[Count, Field(le=1024)]
Horizons = Annotated[Count, Field(le=8)]
MaxStocks = Annotated[Whole, Field(ge=10)] | Literal["all"]

MAX_STOCKS = 800  # so that an index up to the size of CSI800 is taken in full


class Learning(Section):
    """What a method learns from, and whether it learns again through validation. The defaults are the papers'."""

    labels: Labels = "raw"
    through_validation: bool = Field(default=False, alias="refit")  # `Method.refit` has taken the name


class BestPractice(Learning):
    """What a combiner learns from. Ranked labels and a refit do better out of sample."""

    labels: Labels = "ranked"
    horizons: Horizons = 1
    neutral: Share = 0.0
    through_validation: bool = Field(default=True, alias="refit")


class NeutralLabels(BestPractice):
    """Labels of several horizons, with most of what sectors and styles explain taken out."""

    horizons: Horizons = 3
    neutral: Share = 0.8


class SearchParams(Section):
    """The budget, grammar and pool of any search for formulas."""

    steps: Count = 30_000
    formulas: Count | None = None
    pool_size: Annotated[Count, Field(le=200)] = 10
    start: tuple[str, ...] = ()
    start_file: File | None = None
    grammar: Literal["scale_free", "rich", "paper"] = "scale_free"
    l1: NonNegative = 0.005
    pfs_noise: Literal["returns", "code"] = "returns"
    max_tokens: Annotated[Whole, Field(ge=3, le=40)] = 15
    max_lookback: Annotated[Whole, Field(ge=10, le=1000)] = 100


class Palette(Section):
    ic: Share = 0.09
    rre: Share = 0.95
    pfs: Share = 0.93
    dh: Share = 0.80


class PpoParams(Section):
    environments: Annotated[Count, Field(le=4096)] = 64
    rollout: Annotated[Whole, Field(ge=16, le=1_000_000)] = 2048
    batch: Annotated[Whole, Field(ge=16)] = 256
    epochs: Count = 8
    learning_rate: Positive = 1e-3
    entropy: NonNegative = 0.01
    gae_lambda: Share = 1.0


class PolicyParams(Section):
    """What AlphaPareto's policy sees, how it is paid, and how it learns."""

    encoder: Annotated[str, Field(min_length=1)] = "HuggingFaceTB/SmolLM2-135M-Instruct"
    reward: Literal["pareto", "equal", "ic"] = "pareto"
    shaping: Literal["gain", "none"] = "gain"
    fusion: Literal["centred", "product"] = "centred"
    palette: Palette = Palette()
    ppo: PpoParams = PpoParams()

    @field_validator("palette", mode="before")
    @classmethod
    def _palette_as_list(cls, value: Any) -> Any:
        """The paper writes it as a vector."""
        if isinstance(value, list | tuple) and len(value) == len(Palette.model_fields):
            return dict(zip(Palette.model_fields, value, strict=True))
        return value

    @field_validator("encoder", mode="before")
    @classmethod
    def _null_is_none(cls, value: Any) -> Any:
        return "none" if value is None else value


class DiscoverParams(Learning, PolicyParams, SearchParams):
    """The section `discover`: AlphaPareto's settings, of which the other searches take those that they have."""


class LargeMarketParams(Section):
    """A network learns from a sample of a day that has more than `max_stocks`, and attends to summaries of it."""

    max_stocks: MaxStocks = MAX_STOCKS


class TrainingParams(LargeMarketParams, Learning):
    """The settings of the training loop."""

    steps: Count = 1000
    learning_rate: Positive = 1e-3
    batch: Batch = 1
    check_every: Count = 100
    patience: Count = 10


class WindowParams(TrainingParams):
    """The settings of any network that learns from windows of bars."""

    horizon: Count = 5
    trim: Trim = 0.0
    scale_labels: bool = False
    window: Annotated[Whole, Field(ge=2, le=250)] = 20


class LayerParams(Section):
    width: Width = 64
    dropout: DropoutRate = 0.1


class HeadParams(LayerParams, LargeMarketParams):
    """MAPLE's head and losses."""

    alphas: Alphas = 24
    head: Head = "maple"
    capacity_scaling: bool = True
    spearman_weight: NonNegative = 1.0
    extreme_weight: NonNegative = 1.0
    diversity_weight: NonNegative = 0.1


class MapleParams(HeadParams, WindowParams):
    """The section `maple`: MAPLE's settings, of which the other networks take those that they have."""

    backbone: Backbone = "transformer"
    extreme_tails: Tails = "both"


class LoomParams(NeutralLabels, HeadParams, TrainingParams):
    search: Literal["evolve", "random", "alphapareto"] = "evolve"
    libraries: tuple[Library, ...] = ("alpha158", "classics")
    zoo: Annotated[Whole, Field(ge=0, le=2000)] = 100
    max_correlation: Annotated[Share, Field(gt=0)] = 0.95
    ridge: Positive | None = None
    weight_decay: Annotated[NonNegative, Field(le=100)] | None = None
    linear_share: Share = 0.3
    steps: Count = 2500
    learning_rate: Positive = 3e-3
    check_every: Count = 500
    patience: Count = 2
    dropout: DropoutRate = 0.0
    head: Head = "mlp"
    alphas: Alphas = 1
    capacity_scaling: bool = False
    spearman_weight: NonNegative = 0.0
    extreme_weight: NonNegative = 0.0
    diversity_weight: NonNegative = 0.0


class LightgbmParams(BestPractice):
    trees: Annotated[Count, Field(le=100_000)] = 400
    learning_rate: Annotated[Positive, Field(le=1)] = 0.05


class MlpParams(BestPractice, TrainingParams):
    dropout: DropoutRate = 0.1
    draws: Annotated[Count, Field(le=18)] = 3
    batch: Batch = 4
    steps: Count = 500


class GpParams(Section):
    population: Annotated[Whole, Field(ge=10, le=100_000)] = 1000
    tournament: Annotated[Share, Field(gt=0)] = 0.6


class QcmParams(Section):
    bonus: NonNegative = 1.0
    quantiles: Annotated[Whole, Field(ge=8, le=1000)] = 32
    updates: Count = 8
    learning_rate: Positive = 5e-4


class ForgeParams(Section):
    zoo: Annotated[Count, Field(le=500)] = 100
    draws: Annotated[Whole, Field(ge=16, le=10_000)] = 400
    predictor_steps: Count = 200
    generator_steps: Count = 20


class AgentParams(Section):
    url: Annotated[str, AfterValidator(_endpoint)] | None = None
    model: str | None = None
    rounds: Count = 50
    formulas: Annotated[Count, Field(le=100)] = 10
    temperature: Annotated[NonNegative, Field(le=2)] | None = 0.8
    max_tokens: Count = 2000
    timeout: Positive = 120
    retries: Annotated[Whole, Field(ge=0, le=20)] = 4
