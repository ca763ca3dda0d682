"""Does each rule file reach each agent? If not, why, and what fixes it."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple

from kmgrules._capture.filing import describe
from kmgrules._decide.compare import Parsed, RuleIndex
from kmgrules._decide.routing import Router
from kmgrules._errors import KmgrulesError
from kmgrules._hosts import settings
from kmgrules._hosts.faults import log_file
from kmgrules._hosts.places import moved
from kmgrules._hosts.start import starting_context, supplied_rules
from kmgrules._policy.schema import Host, Level, Loaded, ProjectPath
from kmgrules._vocabulary import Relation
from kmgrules._workspace import git
from kmgrules._workspace.inventory import Inventory, SavedRule
from kmgrules._workspace.markdown import front_matter_end, split_lines
from kmgrules._workspace.platforms import is_met

_IMPORT = re.compile(r"`[^`\n]*`|(?<!\S)@(\S+)")


class Finding(NamedTuple):
    text: str
    fix: str = ""  # empty if nothing is wrong


class Doctor:
    def __init__(self, router: Router) -> None:
        self._router, self._workspace, self._model = router, router.workspace, router.policy.model
        self._inventory = Inventory(router.workspace, router.policy)

    def examine(self) -> dict[str, list[Finding]]:
        miscased = {name.lower() for name in self._workspace.names()} & {name.lower() for name in self._model.miscased}
        hosts = {
            key: host
            for key, host in self._model.host.items()
            if is_met(host.present, self._workspace)
            or any(self._is_registered(host, data) for data in self._settings(host, *host.settings.values()))
            or any(loaded.file.lower() in miscased for loaded in host.loads[:1])
        }
        report = {host.name: self._findings(key, host) for key, host in hosts.items()}
        no_agent = Finding("no coding agent is set up here", f"kmgrules install {'|'.join(self._model.host)}")
        return {**report, "Project": [*([] if hosts else [no_agent]), *self._project()]}

    def _findings(self, key: str, host: Host) -> list[Finding]:
        channel, imported = self._channel(key, host), self._imported(host)
        return [channel, *self._supplied(key, host, channel, imported), *self._native(host, imported)]

    def _text(self, file: str) -> str:
        return "".join(text for _, text in self._inventory.texts(self._inventory.matching([file])))

    def _settings(self, host: Host, *files: str) -> Iterator[dict[str, Any]]:
        for file in files:
            # Only read here, so whole-line comments can be passed over.
            text = re.sub(r"(?m)^[ \t]*+//.*", "", self._text(moved(file, host, self._workspace)))
            try:
                yield settings.parse(text, file)
            except KmgrulesError as error:
                self._inventory.skipped.append(str(error))

    @staticmethod
    def _is_registered(host: Host, data: dict[str, Any]) -> bool:
        return "kmgrules" in json.dumps(data.get(host.servers)) if host.servers else any(settings.commands_in(data))

    def _channel(self, key: str, host: Host) -> Finding:
        """Whether the hook, or the MCP server, is there and works."""
        all_settings = list(self._settings(host, *host.settings.values(), *host.also_settings))
        found = [data for data in all_settings if self._is_registered(host, data)]
        install = f"kmgrules install {key}"
        if not found:
            return Finding(f"the {'MCP server' if host.servers else 'hook'} is missing", install)
        if host.servers:
            fix = "" if find_spec("mcp") else "install kmgrules with its `mcp` extra"
            return Finding("the MCP server is registered" + ", but cannot start" * bool(fix), fix)
        if any(data.get("disableAllHooks") for data in all_settings):
            return Finding("the hook is switched off", "remove disableAllHooks from the settings")
        hooks = [data["hooks"] for data in found if isinstance(data.get("hooks"), dict)]
        starts = [
            command
            for table in hooks
            for event in self._model.hooks.start_events
            for command in settings.commands_in(table.get(event))
        ]
        if not starts:
            return Finding("the hook is missing for the agent's start", install)
        return self._try(starts[0], install)

    def _try(self, command: str, install: str) -> Finding:
        try:
            program = shlex.split(command)[0]
        except ValueError:
            program = command
        if not shutil.which(program):
            return Finding(f"the hook is failing: {program} cannot be found", install)
        if command != settings.hook_command():
            # Project settings come from whoever wrote the repository, so only our own command is ever run.
            return Finding(
                f"the hook runs another command, which was not tried: {command}", f"if that is not wanted, {install}"
            )
        payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(self._workspace.root)}).encode()
        try:
            json.loads(
                subprocess.run(
                    [*settings.launcher(), "hook"], input=payload, capture_output=True, timeout=20, check=True
                ).stdout
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            return Finding(f"the hook is failing: {error}", install)
        return Finding("the hook is installed and answers")

    def _supplied(self, key: str, host: Host, channel: Finding, imported: set[str]) -> Iterator[Finding]:
        form = self._model.hook_format.get(key)
        loads_memory = bool(form and form.loads_memory)
        for file in dict.fromkeys(
            saved.file for saved in supplied_rules(self._inventory, self._router, loads_memory=loads_memory)
        ):
            if os.path.realpath(self._workspace.path(file)) in imported:
                yield Finding(f"{file} reaches it, as an import")
            elif channel.fix:
                yield Finding(f"{file} does not reach it", channel.fix)
            else:
                yield Finding(
                    f"{file} reaches it " + ("when it calls the list tool" if host.servers else "through the hook")
                )
        overflow = (
            starting_context(self._router, form.cap, loads_memory=loads_memory)[0] if form and not channel.fix else ""
        )
        if overflow:
            yield Finding(overflow, "shorten those files, or move rules into the agent's own file")

    def _loads(self, host: Host) -> list[Loaded]:
        order = self._model.files.first_match if host.loads_first_match else ()
        fix = "move its rules into the file that hides it"
        return [
            *host.loads,
            *(Loaded(file=ProjectPath(file), hidden_by=order[:at], fix=fix) for at, file in enumerate(order)),
        ]

    def _imported(self, host: Host) -> set[str]:
        files = self._inventory.matching(loaded.file for loaded in host.loads if host.has_imports)
        paths = (
            (file, found[1])
            for file, text in self._inventory.texts(files)
            for found in _IMPORT.finditer(text)
            if found[1]
        )
        workspace = self._workspace
        return {
            os.path.realpath(workspace.path(to) if to.startswith("~/") else workspace.path(file).parent / to)
            for file, to in paths
        }

    def _native(self, host: Host, imported: set[str]) -> Iterator[Finding]:
        workspace = self._workspace
        for loaded in self._loads(host):
            if "*" not in loaded.file and not workspace.lists(loaded.file):
                for other in workspace.other_cases(loaded.file):
                    yield Finding(
                        f"{other} does not reach it: the name is in the wrong case", f"rename it to {loaded.file}"
                    )
                continue
            for file in self._inventory.matching([loaded.file]):
                is_imported = os.path.realpath(workspace.path(file)) in imported
                yield Finding(f"{file} reaches it, as an import") if is_imported else self._reach(file, loaded, host)

    def _reach(self, file: str, loaded: Loaded, host: Host) -> Finding:
        workspace = self._workspace
        hiding = [other for other in loaded.hidden_by if workspace.probe("file", other)]
        if any(
            workspace.is_same_file(file, other)
            for other in (*hiding, *(one.file for one in host.loads[:1] if one is not loaded))
        ):
            return Finding(f"{file} reaches it, under another name")
        if hiding:
            return Finding(f"{file} does not reach it: it is hidden by {hiding[0]}", loaded.fix)
        is_set = any(file in json.dumps(data.get("context")) for data in self._settings(host, *host.settings.values()))
        if loaded.is_ignored or (loaded.only_if_set and not is_set):
            return Finding(f"{file} does not reach it: {host.name} does not read this file", loaded.fix)
        if loaded.front_matter:
            lines = split_lines(self._text(file))
            settings_given = [
                line.strip() for line in lines[: front_matter_end(lines)] if line.partition(":")[2].strip()
            ]
            if not any(line.startswith(loaded.front_matter) for line in settings_given):
                return Finding(
                    f"{file} does not reach it: front matter is missing",
                    f"begin it with the front matter {loaded.front_matter[0]}",
                )
            if loaded.front_matter[0] not in settings_given:
                return Finding(f"{file} reaches it when its front matter applies")
        if loaded.most_bytes and (size := workspace.path(file).stat().st_size) > loaded.most_bytes:
            return Finding(
                f"{file} is over the size cap: {size:,} bytes against {loaded.most_bytes:,}",
                "shorten it; its end is lost first",
            )
        return Finding(f"{file} reaches it")

    def _project(self) -> Iterator[Finding]:
        workspace, policy = self._workspace, self._router.policy
        yield from (Finding(warning, "rename or repair it") for warning in self._router.detected.warnings)
        for target in self._model.target.values():
            if target.ignored and target.level is Level.PROJECT and workspace.probe("file", target.file):
                if git.is_tracked(target.file, workspace):
                    yield Finding(
                        f"{target.file} is personal, but git tracks it", f"git rm --cached {target.file}, and ignore it"
                    )
                elif not git.is_ignored(target.file, workspace):
                    yield Finding(
                        f"{target.file} is personal, but is not ignored by git", f"add {target.file} to .gitignore"
                    )
        earlier = RuleIndex[SavedRule](policy)
        for saved in self._inventory.listed():
            parsed = Parsed(saved.rule.text, policy)
            if other := earlier.first(Relation.OPPOSITE, parsed):
                yield Finding(
                    f'{saved.place}: "{saved.rule.text}" {describe((Relation.OPPOSITE, other), policy)}',
                    "keep one of them",
                )
            earlier.add(parsed, saved)
        yield from (Finding(line, "repair that file") for line in dict.fromkeys(self._inventory.skipped))
        if os.path.exists(log := log_file(str(workspace.home))):
            yield Finding(f"any earlier faults of the hook, in any project, are in {log}")
