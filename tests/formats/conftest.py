import pytest
from azure.ai.contentsafety import ContentSafetyClient
from azure.ai.contentsafety.models import AnalyzeImageOptions, AnalyzeTextOptions, ImageData
from azure.core.credentials import AzureKeyCredential

from devkit.emulator import create_app
from devkit.serving import BackgroundServer

KEY = "sample-key"


@pytest.fixture(scope="package")
def flagged():
    """Sends views to the emulator by the real SDK, and gives the labels of those that show a card.

    A view outside the service's limits raises.
    """
    with (
        BackgroundServer(create_app(KEY)) as server,
        ContentSafetyClient(
            server.url, AzureKeyCredential(KEY), api_version="2024-09-01", retry_total=0
        ) as client,
    ):

        def severity(content):
            if isinstance(content, str):
                reply = client.analyze_text(AnalyzeTextOptions(text=content))
            else:
                reply = client.analyze_image(AnalyzeImageOptions(image=ImageData(content=content)))
            assert len(reply.categories_analysis) == 4
            return max(entry.severity for entry in reply.categories_analysis)

        yield lambda views: [view.label for view in views if severity(view.content)]
