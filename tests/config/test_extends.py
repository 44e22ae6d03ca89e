import pytest

from zcast.config.base import WORKFLOW_ROOT, read_yaml
from zcast.config.run import load_run_config, merge_settings
from zcast.core.errors import InputError


def test_named_config_is_inherited_except_for_the_changed_key():
    config = load_run_config({"extends": "public", "galaxies": {"dataset": {"min_snr": 20}}})
    assert config.run == "public"
    assert config.galaxies.morphology == "borrowed"
    assert config.galaxies.cuts.field is None
    assert config.galaxies.dataset.min_snr == 20


def test_paths_chain_and_lists_and_null_replace(tmp_path):
    base_path = tmp_path / "base.yaml"
    base_path.write_text("extends: demo\nseed: 3\nquasars: {others: [simulated]}")
    config = load_run_config({"extends": str(base_path), "run": "mine", "simulate": None})
    assert (config.run, config.seed, config.simulate) == ("mine", 3, None)
    assert config.quasars.others == ("simulated",)
    assert config.training.allow_cpu


def test_zcosmos_is_the_same_alone_and_after_public():
    public = read_yaml(WORKFLOW_ROOT / "config/public.yaml")
    zcosmos = read_yaml(WORKFLOW_ROOT / "config/zcosmos.yaml")
    assert load_run_config(zcosmos) == load_run_config(merge_settings(public, zcosmos))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: pubilc", "a.yaml: extends: 'pubilc' is neither a file nor one of demo, "),
        ("extends: a.yaml", "a.yaml: extends: 'a.yaml' forms a cycle"),
        ("extends: [demo]", r"extends must be one name or path; got \['demo'\]"),
        ("- run", "a.yaml: a config must be a mapping of keys; got list"),
        ("{run: a, sede: 1}", "unknown key sede"),
    ],
)
def test_invalid_base_is_reported(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_run_config({"extends": "a.yaml"})
