import json

import pytest
from jsonschema import Draft202012Validator

from hrbench.errors import InputError
from hrbench.manifests.reading import parse_yaml
from hrbench.resources import SCHEMAS
from hrbench.study.validation import validate

FIXED = {"family": "baseline", "strategy": "hrbench.strategies.fixed:answer"}


def test_the_built_in_manifests_are_valid(project):
    assert "valid manifests" in project.hrbench("validate").stdout


def objects(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "object" and "properties" in schema:
            yield schema
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        yield from objects(inner)


@pytest.mark.parametrize("path", sorted(SCHEMAS.glob("*.json")), ids=lambda path: path.name)
def test_a_schema_describes_every_field_and_refuses_others(path):
    schema = json.loads(path.read_text())
    Draft202012Validator.check_schema(schema)
    for found in objects(schema):
        assert found.get("additionalProperties") is False
        assert [
            name for name, field in found["properties"].items() if not {"description", "$ref"} & set(field)
        ] == []


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        (
            "study",
            {"extends": "laptop", "sampling": {"max_token": 9}},
            "sampling.max_token: unknown field. Did you mean 'max_tokens'",
        ),
        (
            "study",
            {"extends": "laptop", "engine": {"kind": "vlm"}},
            "engine.kind: 'vlm' is not valid. Did you mean 'vllm'",
        ),
        ("study", {"extends": "laptpo"}, "extends: no study is called 'laptpo'. Did you mean 'laptop'"),
        (
            "study",
            {"extends": "laptop", "runs": {"more": {"models": ["miniature"], "methods": ["routng"]}}},
            "runs.more.methods: no method is called 'routng'. Did you mean 'routing'",
        ),
        (
            "study",
            {"extends": "laptop", "runs": {"more": {"models": ["miniature"], "methods": ["routing"]}}},
            "runs.more: miniature/routing/mini_math/0 is also in the grid",
        ),
        (
            "study",
            {"extends": "laptop", "overrides": {"models": {"miniature": {"dtyp": "float32"}}}},
            "overrides.models.miniature: dtyp: unknown field. Did you mean 'dtype'",
        ),
        (
            "study",
            {"extends": "laptop", "overrides": {"methods": {"routng": {"name": "x"}}}},
            "overrides.methods.routng: no method is called 'routng'",
        ),
        (
            "study",
            {"extends": "laptop", "datasets": ["../up"]},
            "datasets[0]: '../up' is not valid. An id has",
        ),
        ("study", {"datasets": ["math500"]}, "runs: missing."),
        (
            "model",
            {"extends": "miniature", "modes": {"low": "nothink"}},
            "modes.low: no mode is called 'nothink'. Did you mean 'no_think'",
        ),
        (
            "model",
            {"extends": "miniature", "prompts": {"plain": {"sytem": ""}}},
            "prompts.plain.sytem: unknown field. Did you mean 'system'",
        ),
        (
            "method",
            FIXED | {"parameters": {"mod": "think"}},
            "parameters.mod: the strategy takes no 'mod'. Did you mean 'mode'",
        ),
        ("method", FIXED, "parameters.mode: missing."),
        (
            "method",
            {"extends": "routing", "parameters": {"router_tokens": "many"}},
            "parameters.router_tokens: 'many' is not valid",
        ),
        (
            "method",
            {"extends": "routing", "prompts": {"router_prompt": "ruoter"}},
            "prompts.router_prompt: no prompt is called 'ruoter'. Did you mean 'router'",
        ),
        ("method", FIXED | {"strategy": "hrbench.strategies.fixed:anwser"}, "Did you mean 'answer'"),
        ("prompt", {"user": "{{ problem"}, "user: not valid Jinja"),
    ],
)
def test_a_mistake_gives_the_file_the_field_and_the_nearest_name(project, kind, fields, message):
    path = project.manifest(kind, "mine", **fields)
    with pytest.raises(InputError) as error:
        validate(path)
    assert str(error.value).startswith(f"{path}: ")
    assert message in str(error.value)


def test_the_command_lists_every_fault_without_a_traceback(project):
    project.manifest("prompt", "one", usr="x")
    project.manifest("prompt", "two", user=5)
    errors = project.hrbench("validate", "manifests", status=2).stderr
    assert "one.yaml: usr" in errors
    assert "two.yaml: user" in errors
    assert "Traceback" not in errors


def test_a_cycle_of_extends_is_refused(project):
    project.manifest("study", "a", extends="b")
    with pytest.raises(InputError, match="a cycle: b -> a -> b"):
        validate(project.manifest("study", "b", extends="a"))


def test_yaml_is_read_as_people_mean_it():
    assert parse_yaml("a: no\nb: 1e-6\nc: 2026-01-15\n1: x", "") == {
        "a": "no",
        "b": 1e-6,
        "c": "2026-01-15",
        "1": "x",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", 'line 2: found duplicate key "a"'),
        ("a: [1\nb: 2", "line 2"),
        ("a: &a [*a]", "contains itself"),
        (
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(40)),
            "more than 100,000 values",
        ),
    ],
)
def test_broken_yaml_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "file")
