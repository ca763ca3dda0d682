"""`kmgrules doctor`"""

from kmgrules._cli.terminal import say, site_despite_policy
from kmgrules._hosts.diagnosis import Doctor


def doctor() -> None:
    """Say whether each rule file reaches each agent here, and how to fix it if not."""
    site, problems = site_despite_policy()
    report, words = Doctor(site).examine(problems), site.policy.say
    for title in filter(report.get, report):
        say(
            "\n".join(
                [
                    title,
                    *(words("doctor-problem" if one.fix else "doctor-ok", **one._asdict()) for one in report[title]),
                ]
            )
        )
    count = sum(bool(finding.fix) for findings in report.values() for finding in findings)
    say("\n" + words({0: "doctor-none", 1: "doctor-one"}.get(count, "doctor-many"), count=count))
