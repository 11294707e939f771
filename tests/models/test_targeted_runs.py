"""Each system of Table 7 learns a synthetic task that cannot be learnt without the target."""

import pytest

SIZES = "dataset_config.hfn_demo={train_posts: 1200, val_posts: 100, test_posts: 200, photos_per_food: 50}"


@pytest.mark.parametrize("model", ["memnet", "ram", "estr", "mimn", "esafn", "tombert"])
def test_it_learns_what_depends_on_the_target(model, run):
    done = run([f"config=projects/hfn/configs/{model}/demo.yaml", SIZES]).succeeded()
    assert done.results["test"]["accuracy"] > 0.76  # without the target, the best rule scores 2/3 or less
