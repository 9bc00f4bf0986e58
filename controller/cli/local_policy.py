"""The policy for a command that works on local text, where no event names the repository."""

from controller.domain.errors import InvalidConfiguration
from controller.domain.policy import Policy
from controller.domain.policy_layers import PolicyLayers, RepositoryFile


def local_policy(
    layers: PolicyLayers, repository: str | None, own: RepositoryFile | None
) -> Policy:
    if repository is None and len(layers.policies) > 1:
        raise InvalidConfiguration("there are several policies; choose one with --repository")
    if repository is None:
        # A pattern matches itself, so this selects the only policy.
        repository = layers.policies[0].spec.repositories[0] if layers.policies else ""
    resolved = layers.resolve(repository, own)
    if resolved.problem:
        raise InvalidConfiguration(resolved.problem)
    return resolved.policy
