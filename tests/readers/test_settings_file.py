import pandas as pd
import pytest
import yaml

from shared_data import ROOT
from trecase import InputError
from trecase.settings import Settings
from trecase.settings.file import read_settings


@pytest.fixture
def read(tmp_path):
    def settings(text, **overrides):
        (tmp_path / "study.yaml").write_text(text)
        return read_settings(tmp_path / "study.yaml", overrides=overrides)

    return settings


def test_values_are_read_as_their_declared_types(read):
    settings = read("strains: [129_1, NO]\nfdr: 1e-3\nkeep_samples: 010\nnull_statistics: 2e5\ngenes:\nMin-Total: 9")
    assert (settings.strains, settings.keep_samples, settings.fdr) == (("129_1", "NO"), ("010",), 0.001)
    assert (settings.null_statistics, settings.genes, settings.min_total) == (200_000, None, 9)


def test_none_unsets_a_setting_unless_it_is_one_of_its_values(read):
    settings = read("split_by: none\ncovariates: None\ncalibration: none")
    assert (settings.split_by, settings.covariates, settings.calibration) == (None, (), "none")


def test_a_dict_from_another_yaml_loader():
    settings = read_settings(yaml.safe_load("strains: [129, B6]\nfdr: 1e-3\nalleles: {1: 129}\nsplit_by: 5\ngenes:"))
    assert (settings.strains, settings.fdr, settings.split_by) == (("129", "B6"), 0.001, "5")
    assert settings.alleles == {"1": "129"}


def test_paths_start_from_the_file_or_the_base(read, tmp_path):
    assert read("counts: {total: [a.tsv, ../b.tsv]}").counts == {
        "total": (tmp_path / "a.tsv", tmp_path.parent / "b.tsv")
    }
    assert read("counts: {file}").counts == tmp_path / "{file}"
    settings = read_settings({"genes": "g.tsv", "counts": pd.DataFrame()}, base=tmp_path)
    assert (settings.genes, settings.counts) == (tmp_path / "g.tsv", None)


def test_overrides_are_yaml_text(read):
    settings = read("fdr: 0.1\ngenes: g.tsv", fdr="1e-2", strains="[129, B6]", genes="")
    assert (settings.fdr, settings.strains, settings.genes) == (0.01, ("129", "B6"), None)


def test_an_overriding_path_may_start_from_the_working_directory(read, tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    (here / "g.tsv").touch()
    assert read("seed: 1", genes="g.tsv").genes == here / "g.tsv"
    (tmp_path / "g.tsv").touch()
    with pytest.raises(InputError, match="Give the full path"):
        read("seed: 1", genes="g.tsv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fdr: 0.1\nfdr: 0.2", "line 2: `fdr` is given twice"),
        ("fdr: 0.1\nFDR: 0.2", "given twice"),
        ("min_totl: 9", "`min_totl` is not one of the settings. Did you mean `min_total`"),
        ("fdr: 5", "`fdr` is '5', but it should be less than 1"),
        ("method: best", "'moderated' or 'paper'"),
        ("samples: [a, b]", "path of one file"),
        ("parsimonious: yes", "option of `method: paper`"),
        ("seed: 1\ncounts: {sample}.tsv", "line 2.*quote"),
        ("counts: &a [*a]", "line 1"),
        ("sample\tmother\n", "study.yaml"),
        ("", "holds no settings"),
    ],
)
def test_bad_settings_give_one_clear_message(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("path", sorted(ROOT.glob("params/**/*.yaml")), ids=lambda path: path.stem)
def test_shipped_settings_load_again_from_their_dump(path):
    settings = read_settings(path)
    assert read_settings(settings.model_dump(mode="json"), base="/elsewhere") == settings


def test_every_setting_has_a_one_line_description():
    assert [key for key, x in Settings.model_fields.items() if "\n" in (x.description or "\n")] == []
