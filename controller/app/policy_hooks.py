"""What a policy's status needs to know, and what a change of policy sets off."""

from controller.domain.budget import day_of
from controller.domain.policy import Policy
from controller.domain.policy_layers import PolicyLayers
from controller.kube.revisions import ModelProblem
from controller.llm.agent import Models
from controller.reconcile.observe import Clients
from controller.reviewer.pipeline import engine_for
from controller.store import notes


def spend_today(clients: Clients) -> dict[str, int]:
    """By each covered repository's name, with what it spent under any former one."""
    store, today = clients.store, day_of(clients.clock())
    spent = store.spend.by("repository_id", range(today, today + 1))
    by_name = dict.fromkeys(store.inventory.repository_names(), 0)
    for repository_id, name in store.spend.names(spent).items():
        if name in by_name:
            by_name[name] += spent[repository_id]
    return by_name


def model_problem(clients: Clients, policy: Policy) -> ModelProblem | None:
    missing = clients.store.notes.under(notes.MISSING_MODEL)
    for choice in policy.model_choices():
        for model in clients.models.using(choice).access.chain[:1]:
            if str(model) in missing:
                message = f"The provider has no model {model}. Check its name and GCP_REGION."
                return ModelProblem("missing", str(model), message)
            if problem := clients.models.problem(model):
                return ModelProblem("misconfigured", str(model), problem)
    return engine_problem(clients.models, policy)


def engine_problem(models: Models, policy: Policy) -> ModelProblem | None:
    """Why the policy's review engine cannot work with the review's model."""
    review = policy.review
    chain = models.using(review.model).access.chain
    if chain and review.enabled and (why := engine_for(review).model_problem(chain[0])):
        return ModelProblem("unsuited", str(chain[0]), why)
    return None


def revalidate(clients: Clients, old: PolicyLayers, new: PolicyLayers) -> None:
    """Enqueue the open pull requests whose policy has changed."""
    clients.store.notes.keep_only(notes.SUSPENDED, new.suspended, clients.clock())
    for repository in clients.store.inventory.repository_names():
        if old.fingerprint(repository) != new.fingerprint(repository):
            clients.store.queue.enqueue(clients.store.inventory.open_in(repository))
