from squad_fleet.testing.model import steps


def test_a_written_build_folder_is_published_and_a_generated_one_is_named(
    shop, run_issue, roles, model
):
    build = steps.bash("touch setup.py; mkdir dist; touch dist/shop.whl")
    roles.developer(roles.fix(), steps.write("build/rules.py", "RULES = []\n"), build).rest()

    run_issue()

    (pull,) = shop.pulls
    changed = shop.git.run("diff", "--name-only", "main", pull.head).split()
    assert "build/rules.py" in changed and "dist/shop.whl" not in changed
    assert "too large:** `dist/`" in pull.body
    assert "dist/" in model.requests_of("Reviewer")[0].task
