"""The built-in policy, and the one in force for a project, without parsing anything if that can be helped."""

from contextlib import suppress
from functools import cache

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


def policy_in_force(root: str, home: str) -> Policy:
    if not (form := stored_form(root, home)):
        file, form = FormFile.cached(root, home), _load(*layer_files(root, home))
        with suppress(OSError):
            file.write(form)
    return Policy(form)


def working_policy(root: str, home: str) -> tuple[Policy, tuple[str, ...]]:
    """The policy in force less any broken layer, and what is wrong with that."""
    try:
        return policy_in_force(root, home), ()
    except PolicyError as error:
        own, project = layer_files(root, home)
        for layers in ((own, None), (own[:0], project)) if own and project else ():
            with suppress(PolicyError):
                return Policy(_load(*layers)), error.problems
        return built_in(), error.problems
