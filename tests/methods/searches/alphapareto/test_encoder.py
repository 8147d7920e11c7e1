import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from alphaloom.errors import InputError
from alphaloom.formulas import parse
from alphaloom.methods import Run
from alphaloom.methods.searches.alphapareto.agent import Agent
from alphaloom.methods.searches.alphapareto.attention import use_attention_in_blocks
from alphaloom.methods.searches.alphapareto.encoder import pool_encoder, save_prepared
from alphaloom.methods.searches.alphapareto.language_model import LanguageModel
from alphaloom.methods.searches.alphapareto.prompt import briefing
from alphaloom.methods.searches.common.model import describe_pool
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.params import DiscoverParams
from tests.builders import quick_params, small_dataset

CPU, FIELDS = torch.device("cpu"), ["close", "volume"]
POOL = [parse(f"Corr($close,$volume,{days}d)") for days in range(10, 40)]
WEIGHTS = np.linspace(0.1, 0.01, len(POOL))
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "vocab_size": 256,
}


def tiny_model(folder, config):
    """A real architecture with random weights, reading one character a token."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    return tiny_model(
        tmp_path_factory.mktemp("decoder"), transformers.LlamaConfig(max_position_embeddings=4096, **SIZES)
    )


def test_the_cached_briefing_gives_the_same_vector(decoder, tmp_path):
    fresh = pool_encoder(decoder, FIELDS, CPU)
    save_prepared(fresh, tmp_path / "encoder")
    restored = pool_encoder(decoder, FIELDS, CPU, prepared=tmp_path / "encoder")
    assert restored.model.keys_and_values
    fresh.model.keys_and_values = []
    torch.testing.assert_close(restored(POOL, WEIGHTS), fresh(POOL, WEIGHTS), atol=1e-4, rtol=0)


@pytest.mark.parametrize("cached", [False, True])
def test_attention_in_blocks_reads_as_the_models_own_does(tmp_path, cached):
    sizes = SIZES | {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
    reader = LanguageModel(tiny_model(tmp_path, transformers.LlamaConfig(**sizes)), briefing(FIELDS), CPU)
    if cached:
        reader.cache_briefing()
    text = describe_pool(POOL, WEIGHTS)
    expected = reader.read(text)
    use_attention_in_blocks(reader.model)
    torch.testing.assert_close(reader.read(text), expected, atol=1e-5, rtol=0)


def test_what_was_prepared_for_other_fields_is_not_reused(decoder, tmp_path):
    save_prepared(pool_encoder(decoder, ["open", "close"], CPU), tmp_path / "encoder")
    vector = pool_encoder(decoder, FIELDS, CPU, prepared=tmp_path / "encoder")(POOL, WEIGHTS)
    torch.testing.assert_close(vector, pool_encoder(decoder, FIELDS, CPU)(POOL, WEIGHTS))


def test_a_short_context_still_sees_the_pools_last_member(tmp_path):
    encoder = pool_encoder(
        tiny_model(tmp_path, transformers.BertConfig(max_position_embeddings=128, **SIZES)), FIELDS, CPU
    )
    assert not torch.allclose(encoder(POOL, WEIGHTS), encoder([*POOL[:-1], parse("Rank($volume)")], WEIGHTS), atol=1e-3)


def test_two_pools_reach_the_policy_as_different_vectors(decoder):
    params = quick_params(discover__encoder=decoder, discover__ppo__epochs=1)
    with PoolSearch(small_dataset(), params.discover, "raw", 0) as search:
        agent, seen = Agent(search, params.discover, Run()), []
        agent.view.pool_network.register_forward_pre_hook(lambda network, inputs: seen.append(inputs[0].clone()))
        for texts in (["Div($close,Mean($close,40d))"], ["Corr($close,$volume,30d)", "TsRank($volume,50d)"]):
            search.pool.refill([parse(text) for text in texts])
            agent.learn_one_rollout()
    assert seen[0] @ seen[-1] < 0.9
    assert agent.view.pool_network[0].weight.grad.abs().sum() > 0


def test_a_model_that_cannot_be_loaded_is_an_error(tmp_path):
    with pytest.raises(InputError, match="discover.encoder: cannot load"):
        pool_encoder(str(tmp_path), FIELDS, CPU)


def test_the_ablations_ignore_the_pool():
    assert pool_encoder("none", FIELDS, CPU).width == 0
    one, other = (pool_encoder("noise", FIELDS, CPU)(POOL[:size], WEIGHTS[:size]) for size in (1, 5))
    torch.testing.assert_close(one, other)
    assert one.norm() == pytest.approx(1)


@pytest.mark.slow
def test_the_default_model_tells_pools_apart():
    encoder = pool_encoder(DiscoverParams().encoder, FIELDS, CPU)
    assert encoder.model.keys_and_values
    assert encoder(POOL[:2], WEIGHTS[:2]) @ encoder([parse("Div($close,Ref($close,20d))")], WEIGHTS[:1]) < 0.9
