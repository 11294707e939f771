"""Each system of Table 7 learns a synthetic task that cannot be learnt without the target."""

import pytest

SIZES = "dataset_config.hfn_demo={train_posts: 1200, val_posts: 100, test_posts: 200, photos_per_food: 50}"


@pytest.mark.parametrize("model", ["memnet", "ram", "estr", "mimn", "esafn", "tombert"])
def test_it_learns_what_depends_on_the_target(model, run):
    done = run([f"config=projects/hfn/configs/{model}/demo.yaml", SIZES]).succeeded()
    blind = 0.59 if model in ("mimn", "esafn", "tombert") else 2 / 3  # the best rule that ignores the target
    assert done.results["test"]["accuracy"] > blind + 0.1
