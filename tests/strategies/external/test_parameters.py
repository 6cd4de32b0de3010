import pytest

from hrbench.api import RunError
from hrbench.errors import InputError
from tests.in_process import jobs_of
from tests.scripted import scripted_model


@pytest.mark.parametrize(
    ("method", "parameter"),
    [
        ("dart", "drafts"),
        ("dart", "draft_tokens"),
        ("dart", "temperature"),
        ("majority_vote", "samples"),
        ("rasc_original", "buffer"),
        ("rasc_original", "max_samples"),
    ],
)
def test_a_zero_with_which_a_method_cannot_work_is_named(run, method, parameter):
    model, _, _ = scripted_model(lambda prompt, request: "\\boxed{1}")
    with pytest.raises(RunError, match=rf"parameters\.{parameter}: "):
        run(method, model, **{parameter: 0})


@pytest.mark.parametrize("method", ["dynasor[hedges=wait]", "speculative_trigger[phrases=wait]"])
def test_a_text_is_not_taken_for_a_list_of_its_letters(project, method):
    with pytest.raises(InputError, match="is one text, where a list is needed"):
        jobs_of(study="scratch", models="miniature", datasets="mini_math", methods=method)
