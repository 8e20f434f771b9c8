"""Who may use each route, and by which method. Everyone else must be refused. A new route needs a line here."""

from dataclasses import dataclass, field

ADMINISTRATORS = {"administrator"}
EVALUATORS = {"evaluator", *ADMINISTRATORS}
INSPECTORS = {"auditor", *EVALUATORS}
JUDGES = {"reader", "adjudicator", "participant"}
# An outsider has an account and no role. A neighbour is an evaluator of other campaigns.
MEMBERS = {"outsider", "neighbour", "reader", "adjudicator", *INSPECTORS}
SIGNED_OUT = {"anonymous", "removed"}
ANYONE = {"participant", *MEMBERS, *SIGNED_OUT}


@dataclass(frozen=True)
class Rule:
    get: set = field(default_factory=set)
    post: set = field(default_factory=set)
    using: dict = field(default_factory=dict)
    """By parameter, the name of the value in `route_world`, where that is not the parameter's own name."""
    forbidden: set = field(default_factory=set)
    """Those who can see what the address names, and so get 403 rather than 404."""


def page(who, **using):
    return Rule(get=who, using=using)


def action(who, **using):
    return Rule(post=who, using=using)


def form(who, **using):
    return Rule(who, who, using)


SITE = {
    "home": page(MEMBERS),
    "status": page({"neighbour", *EVALUATORS}),
    "panel": Rule(ANYONE, ANYONE - MEMBERS, forbidden=MEMBERS),
    "accounts:sign-in": form(ANYONE),
    "accounts:sign-out": action(ANYONE),
    "accounts:sign-in-link": form(ANYONE, token="sign_in_token"),
    "accounts:join": form(ANYONE, token="invitation_token"),
    "accounts:reset": form(ANYONE, token="reset_token"),
    "accounts:password": form(MEMBERS),
    "accounts:people": form(ADMINISTRATORS),
    "accounts:revoke": action(ADMINISTRATORS),
    "accounts:person": page(ADMINISTRATORS),
    "accounts:make-reset-link": action(ADMINISTRATORS),
    "accounts:promote": action(ADMINISTRATORS),
    "accounts:demote": action(ADMINISTRATORS),
    "accounts:remove": action(ADMINISTRATORS),
    "accounts:reinstate": action(ADMINISTRATORS, user_id="removed_id"),
    "adjudication:read": page(JUDGES),
    "adjudication:confirm": action(JUDGES),
    "adjudication:example": page(JUDGES),
    "adjudication:session": page(JUDGES),
    "adjudication:next": action(JUDGES),
    "adjudication:leave": action(JUDGES),
    "adjudication:stimulus": page({"reader"}),
    "adjudication:reference": page({"reader"}),
    "adjudication:answer": action({"reader"}),
    "adjudication:resolve": action({"adjudicator"}, lease_token="dispute_token"),
}

# Unless a line names another, `pk` is a finished campaign whose study is under way.
CAMPAIGNS = {
    "new": form(MEMBERS),
    "import": form(MEMBERS),
    "import-bundle": form(MEMBERS),
    "setup-pipeline": action(MEMBERS),
    "upload": form({"evaluator"}, pk="upload"),
    "setup": page(EVALUATORS, pk="draft"),
    "setup-system": form(EVALUATORS, pk="draft"),
    "setup-understood": page(EVALUATORS, pk="draft"),
    "setup-abilities": page(EVALUATORS, pk="draft"),
    "setup-choose": form(EVALUATORS, pk="draft"),
    "setup-threat": form(EVALUATORS, pk="draft"),
    "setup-preview": action(EVALUATORS, pk="draft"),
    "setup-study": form(EVALUATORS, pk="draft"),
    "setup-needs": action(EVALUATORS, pk="draft"),
    "setup-review": page(EVALUATORS, pk="draft"),
    "launch": action(EVALUATORS, pk="draft"),
    "delete": form(EVALUATORS, pk="draft"),
    "clone": action(EVALUATORS),
    "export": page(INSPECTORS),
    "develop": page(EVALUATORS, pk="draft"),
    "develop-cases": action(EVALUATORS, pk="draft"),
    "start-trial": action(EVALUATORS, pk="draft", name="attacks"),
    "repeat-trial": action(EVALUATORS, pk="draft"),
    "adopt-trial": action(EVALUATORS, pk="draft"),
    "result": page(INSPECTORS),
    "summary": page(INSPECTORS),
    "gallery": page(INSPECTORS),
    "cases": page(INSPECTORS),
    "more-filters": page(INSPECTORS),
    "searches": page(INSPECTORS),
    "validity": page(INSPECTORS),
    "reveal": action(INSPECTORS),
    "case": page(INSPECTORS),
    "original": page(INSPECTORS),
    "picture": page(INSPECTORS),
    "difference": page(INSPECTORS),
    "artifact": page(INSPECTORS),
    "certificate": page(INSPECTORS, pk="proved"),
    "pause": action(EVALUATORS),
    "resume": action(EVALUATORS),
    "cancel": form(EVALUATORS),
    "regenerate": action(EVALUATORS),
    "regenerate-case": action(EVALUATORS),
    "rerun": action(EVALUATORS, pk="proved", name="rerun"),
    "solve_again": action(EVALUATORS, pk="proved"),
    "attack": action(EVALUATORS, pk="proved", name="attacks"),
    "import-candidates": form(EVALUATORS, pk="proved"),
    "export-batch": page(INSPECTORS, pk="proved"),
    "import-batch": form(EVALUATORS, pk="proved"),
    "sweep": action(EVALUATORS, pk="proved"),
    "diagnostics": page(INSPECTORS, pk="masked"),
    "diagnose": action(EVALUATORS, pk="masked"),
    "remedy": action(EVALUATORS, pk="masked"),
    "people": page(EVALUATORS),
    "add-member": action(EVALUATORS),
    "remove-member": action(EVALUATORS),
    "invite": action(ADMINISTRATORS),
    "study": page(INSPECTORS),
    "study-reveal": action(INSPECTORS),
    "study-results": page(INSPECTORS),
    "study-protocol": page(INSPECTORS),
    "study-revise": form(EVALUATORS),
    "study-lock": form(EVALUATORS),
    "study-unlock": form(EVALUATORS),
    "study-exclude": form(EVALUATORS),
    "study-reinstate": form(EVALUATORS),
    "study-retrain": form(EVALUATORS),
    "study-outside": page(EVALUATORS),
    "study-panel": action(EVALUATORS),
    "study-panel-link": action(EVALUATORS),
    "study-participants": page(EVALUATORS),
    "study-export": action(EVALUATORS),
    "study-tasks": page(EVALUATORS),
    "study-import": action(EVALUATORS),
    "study-receipt": page(EVALUATORS),
    "study-receipt-rows": page(EVALUATORS),
    "archived": page(MEMBERS),
    "deleted": page(ADMINISTRATORS),
    "archive": form(EVALUATORS),
    "unarchive": action(EVALUATORS, pk="archived"),
    "destroy": form(EVALUATORS, pk="archived"),
    "bundle": page(INSPECTORS),
    "download-bundle": action(INSPECTORS),
    "share-imported": action({"auditor", "administrator"}, pk="imported"),
    "unshare-imported": action({"auditor", "administrator"}, pk="imported", membership_id="share_id"),
    "compare": page(INSPECTORS),
    "comparison": page(INSPECTORS, pk="proved"),
    "comparison-csv": page(INSPECTORS, pk="proved"),
    "comparison-reveal": action(INSPECTORS, pk="proved"),
    "replay": page(EVALUATORS, pk="proved"),
    "replay-start": action(EVALUATORS, pk="proved"),
    "replay-another": action(EVALUATORS, pk="proved"),
    "report": page(INSPECTORS),
    "report_export": page(INSPECTORS),
    "review": page(INSPECTORS),
    "draw-sample": action(INSPECTORS),
    "sign-off": Rule(post={"auditor"}, forbidden=EVALUATORS),
    "timeline": page(INSPECTORS),
    "check-chain": page(INSPECTORS),
    "flag": action(INSPECTORS),
    "clear-flag": action(INSPECTORS),
    "comment": action(INSPECTORS),
    "mark-reviewed": action(INSPECTORS),
    "recheck": action(INSPECTORS),
    "recheck-status": page(INSPECTORS),
}

# Middleware answers these by their paths, before any route is looked for.
UNROUTED = {"/health": form(ANYONE), "/health/": form(ANYONE)}

RULES = SITE | {f"campaigns:{name}": rule for name, rule in CAMPAIGNS.items()}
