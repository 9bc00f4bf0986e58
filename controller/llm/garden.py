"""Asks Model Garden whether a Vertex model exists. Only `doctor` imports this: it is heavy."""

from google.api_core.exceptions import GoogleAPICallError
from google.auth.exceptions import GoogleAuthError
from google.cloud.aiplatform_v1 import ModelGardenServiceClient
from requests import RequestException

from controller.domain.model_name import ModelName, Provider
from controller.llm import failures
from controller.llm.access import ModelAccess
from controller.llm.providers import vertex_credentials


def look_up(model: ModelName, access: ModelAccess) -> None:
    """Raise a ModelFailure unless the model is listed. The look-up is free."""
    publisher = "google" if model.provider is Provider.VERTEX_GEMINI else "anthropic"
    try:
        client = ModelGardenServiceClient(
            transport="rest",
            credentials=vertex_credentials(access),
            client_options={"api_endpoint": access.vertex_url, "quota_project_id": access.project},
        )
        name = f"publishers/{publisher}/models/{model.name}"
        client.get_publisher_model(name=name, retry=None, timeout=15)
    except GoogleAPICallError as error:
        raise failures.for_status(model, error.code or 500, None) from None
    except GoogleAuthError:
        raise failures.NoGoogleCredentials(model) from None
    except RequestException:
        raise failures.Unreachable(model) from None
