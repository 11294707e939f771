import pytest
import yaml

from mmf_hfn.runs.overrides import parse_value, split_options
from tests.support.command import QUICK, SMALL_DEMO, TOY


def test_overrides_mean_what_they_say(run):
    options = [
        "training.tensorboard=true",
        "training={tensorboard: true}",
        "training.tensorboard=false",
        "training.clip_gradients=true",
        "training.max_grad_l2_norm=1e-1",
        "training.experiment_name=lr=0.1",
        "optimizer.params={lr: 1e-3, betas: [0.8, 0.9], fused: null}",
        "evaluation.metrics=[accuracy,micro_f1]",
        "model_config.hfn.losses[1].params.weight=0.3",
    ]
    done = run([*QUICK, *options]).succeeded()
    config = done.checkpoint()["config"]
    assert config["training"]["tensorboard"] is False
    assert (config["training"]["max_grad_l2_norm"], config["training"]["experiment_name"]) == (0.1, "lr=0.1")
    assert config["optimizer"]["params"] == {"lr": 1e-3, "weight_decay": 0.01, "betas": [0.8, 0.9]}
    assert config["model_config"]["hfn"]["losses"][1]["params"] == {"weight": 0.3}
    assert done.results["test"]["micro_f1"] == pytest.approx(done.results["test"]["accuracy"])


def test_values_and_mmfs_older_spellings():
    assert split_options(["dataset", "yelp", "a.b", "c=d"]) == [("datasets", "yelp"), ("a.b", "c=d")]
    assert [parse_value("k", text) for text in ("None", "null", "True", "false", "2e-5")] == [
        None,
        None,
        True,
        False,
        2e-5,
    ]
    assert parse_value("k", "007", current="./save") == "007"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("training.max_epoch=3", "Did you mean 'training.max_epochs'?"),
        ("batch_size=3", "training.batch_size"),
        ("model_config.hfn={head: 2}", "Did you mean 'model_config.hfn.heads'?"),
        ("model_config.text_classifier.dropout=0", "would have no effect"),
        ("model=hfm", "Unknown model 'hfm'. Did you mean 'hfn'?"),
        ("dataset=yelpp", "Did you mean 'yelp'?"),
        ("datasets=yelp,mvsa", "one dataset at a time"),
        ("model_config.hfn.losses=[hfn_decison]", "Did you mean 'hfn_decision'?"),
        ("model_config.hfn.losses[1].params.wieght=1", "Did you mean 'weight'?"),
        ("evaluation.metrics=[acuracy]", "Did you mean 'accuracy'?"),
        ("run_type=trian", "Did you mean 'train'?"),
        ("optimizer.type=AdamV", "Unknown optimizer.type 'AdamV'"),
        ("optimizer.params.weightdecay=1", "Did you mean 'weight_decay'?"),
        ("optimizer.params.lr=fast", "optimizer.params"),
        ("training.early_stop.criteria=macro_f", "Did you mean 'macro_f1'?"),
        ("training.early_stop.minimize=true", "would keep the worst accuracy"),
        ("checkpoint.resume=maybe", "must be true or false"),
        ("training.batch_size=0", "from 1 up"),
        ("training.max_epochs=1.5", "whole number"),
        ("model_config.hfn.heads=5", "must divide"),
        ("model_config.hfn.pooling=mean", "The choices are: avg, max"),
        ("evaluation.metrics=[accuracy", "not valid YAML"),
        ("training.seed", "Expected key=value"),
        ("config=projects/hfn/configs/yelpp.yaml", "Did you mean 'projects/hfn/configs/yelp.yaml'?"),
        ("env.user_dir=nowhere", "does not exist"),
    ],
)
def test_a_wrong_setting_stops_the_run_with_one_plain_message(run, option, message):
    done = run([*QUICK, option]).refused(message)
    assert done.output.count("error:") == 1
    assert not list(done.folder.glob("*.ckpt"))


def test_a_users_config_can_include_a_shipped_one_from_any_folder(run, tmp_path):
    own = {"includes": ["projects/hfn/configs/demo.yaml"], "model_config": {"hfn": {"text_training": "frozen"}}}
    (tmp_path / "own.yaml").write_text(yaml.dump(own))
    assert run(["config=own.yaml", *SMALL_DEMO]).succeeded().results["model"] == "hfn"
    (tmp_path / "own.yaml").write_text(yaml.dump(own | {"training": {"batchsize": 4}}))
    run(["config=own.yaml"]).refused("Unknown setting 'training.batchsize'. Did you mean 'training.batch_size'?")


def test_the_saved_config_repeats_the_run_and_stays_open_to_change(run, finished):
    saved = f"config={finished.folder / 'config.yaml'}"
    assert run([saved]).succeeded().results["test"] == finished.results["test"]
    changed = run([saved, "model_config.hfn.alpha=0"], folder="changed").succeeded()
    assert changed.checkpoint()["config"]["model_config"]["hfn"]["losses"][1]["params"] == {"weight": 0}


def test_a_metric_gets_its_params(run):
    done = run([*TOY, "evaluation.metrics=[{type: constant, params: {value: 0.25}}]"]).succeeded()
    assert done.results["test"]["constant"] == 0.25
