"""The built-in policy, and the one in force for a project, without parsing anything if that can be helped."""

import json
from contextlib import nullcontext, suppress
from functools import cache

from kmgrules import _deadline
from kmgrules._errors import PolicyError
from kmgrules._form import Form, FormFile, stored_form
from kmgrules._places import layer_files
from kmgrules._policy.policy import Policy


def _load(files: list[str], project_file: str | None) -> Form:
    from kmgrules._policy.loading import load  # pyparsing and cattrs are slow to import

    return load(files, project_file)


@cache
def built_in() -> Policy:
    return Policy(FormFile().read() or _load([], None))


def policy_in_force(root: str, home: str, *, may_keep: bool = True) -> Policy:
    """Raises `PolicyError` for a broken layer."""
    form = stored_form(root, home)
    if not form or json.loads(form["problems"]):
        file, form = FormFile.cached(root, home), _load(*layer_files(root, home))
        if may_keep:
            _keep(form, file)
    return Policy(form)


def working_policy(root: str, home: str, seconds: float = 0) -> tuple[Policy, list[str]]:
    """The policy in force less any layer that is broken or takes over `seconds` to load, and what is wrong with it.

    A failure is remembered until the layer changes.
    """
    if not (form := stored_form(root, home)):
        file, (own, project), problems = FormFile.cached(root, home), layer_files(root, home), list[str]()
        for layers in dict.fromkeys([(*own, project), (*own, None), (project,)]):
            try:
                with _deadline.within(seconds) if seconds and layers[-1] else nullcontext():
                    form = _load([*filter(None, layers[:-1])], layers[-1]) if any(layers) else None
                break
            except PolicyError as error:
                problems = problems or [*error.problems]
            except _deadline.TimeUp:
                problems = problems or [built_in()._compiled.say("layer-too-slow", file=project)]
        form = (form or built_in()._compiled.form).changed("problems", json.dumps(problems))
        _keep(form, file)
    return Policy(form), json.loads(form["problems"])


def _keep(form: Form, file: FormFile) -> None:
    with suppress(OSError):
        file.write(form)
