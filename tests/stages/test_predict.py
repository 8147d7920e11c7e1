import shutil
from pathlib import Path

from alphaloom.methods.model import Model


def test_a_tuned_model_is_scored_only_if_it_differs_from_the_one_that_has_been(cli, project, monkeypatch):
    def keep_as_tuned():
        for folder, name in (("data/models", "pool.json"), ("metrics", "discover.json")):
            Path(folder, "tuned").mkdir(exist_ok=True)
            shutil.copy(Path(folder, name), Path(folder, "tuned"))

    small = ["-S", "discover.encoder=none", "-S", "discover.steps=600"]
    cli("discover", *small)
    keep_as_tuned()
    scored = []
    score = Model.score
    monkeypatch.setattr(Model, "score", lambda model, *given: scored.append(model) or score(model, *given))
    cli("predict")
    assert len(scored) == 1
    for name in ("data/signals/alphapareto{}.parquet", "metrics/predict/alphapareto{}.json"):
        assert Path(name.format("_tuned")).read_bytes() == Path(name.format("")).read_bytes()

    cli("discover", *small, "-S", "discover.pool_size=1")  # the untuned signal is of the model before
    keep_as_tuned()
    scored.clear()
    cli("predict", "alphapareto_tuned")
    assert [len(model.formulas) for model in scored] == [1]
