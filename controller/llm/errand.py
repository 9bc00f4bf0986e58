"""What a managed agent is sent, and what comes back, in terms that no SDK appears in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from controller.domain.budget import Usage
from controller.domain.secrets import mask


@dataclass(frozen=True)
class Workspace:
    """The sandbox's contents, and the only hosts that it may reach."""

    clone_url: str
    clone_to: str
    files: Mapping[str, str]
    variables: Mapping[str, str]
    # By host: the Authorization header that the provider's proxy adds on the way out, if any.
    egress: Mapping[str, str] = field(repr=False)
    token: str = field(repr=False)  # What those headers hold. It is never sent by itself.

    def masked(self, text: str) -> str:
        """A provider may quote the request back, in an error above all."""
        return mask(text, (self.token, *(it.partition(" ")[2] for it in self.egress.values())))


@dataclass(frozen=True)
class Errand:
    agent: str
    instructions: str
    prompt: str
    workspace: Workspace
    is_kept: bool  # Whether the provider stores the conversation, for a later errand to resume.
    after_interaction: str = ""
    in_environment: str = ""

    @property
    def size(self) -> int:
        return sum(map(len, (self.instructions, self.prompt, *self.workspace.files.values())))


@dataclass(frozen=True)
class Interaction:
    id: str = ""
    environment: str = ""
    status: str = ""
    text: str = ""
    usage: Usage = Usage()
