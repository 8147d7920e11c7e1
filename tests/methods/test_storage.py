import json
from functools import cache

import pytest

from alphaloom.errors import InputError
from alphaloom.methods import fit_method, load_model
from tests.builders import quick_params, small_dataset


@cache
def model(method):
    return fit_method(method, small_dataset(), quick_params(maple__steps=1, discover__steps=500)).model


def test_one_changed_bit_of_the_weights_is_noticed(tmp_path):
    model("maple").save(tmp_path / "maple")
    weights = bytearray((tmp_path / "maple/weights.safetensors").read_bytes())
    weights[-2] ^= 1
    (tmp_path / "maple/weights.safetensors").write_bytes(weights)
    with pytest.raises(InputError, match="not as it was saved"):
        load_model(tmp_path)


def test_an_edit_is_noticed_but_another_layout_of_the_json_is_harmless(tmp_path):
    path = tmp_path / "pool.json"
    model("random").save(path)
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content, sort_keys=True, indent=8), newline="\r\n")
    assert load_model(path) == model("random")
    path.write_text(json.dumps(content | {"learnt_until": "2018-01-01"}))
    with pytest.raises(InputError, match="not as it was saved"):
        load_model(path)


def test_a_model_of_a_method_that_is_not_installed_says_so(tmp_path):
    model("maple").with_provenance(model("maple").provenance.model_copy(update={"method": "theirs"}), None).save(
        tmp_path
    )
    with pytest.raises(InputError, match="unknown method theirs.* install its package"):
        load_model(tmp_path)


@pytest.mark.parametrize("method", ["random", "maple"])
def test_saving_replaces_only_an_earlier_model(tmp_path, method):
    model(method).save(tmp_path / "model")
    model(method).save(str(tmp_path / "model"))
    notes = tmp_path / ("notes.json" if method == "random" else "model/notes.txt")
    notes.write_text('{"data": "mine"}')
    for place in (notes, notes.parent):
        with pytest.raises(InputError, match="left alone"):
            model(method).save(place)
    assert notes.read_text() == '{"data": "mine"}'
