"""The HTTP endpoints that a trajectory requests."""

from dataclasses import dataclass, field

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.schema.seed import Page


@dataclass
class Endpoint:
    """The response to one method and URL."""

    blob: Blob
    step: int
    """The index of the first step that requests it."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    is_reachable: bool = True


class Web(ResourceModel):
    seed_order = 10

    def __init__(self, state: MachineState) -> None:
        super().__init__(state)
        self.endpoints: dict[tuple[str, str], Endpoint] = {}

    def get_endpoint(self, method: str, url: str) -> Endpoint:
        """Return the endpoint for `method` and `url`, creating it on first use."""
        context = self.state.context
        endpoint = self.endpoints.setdefault((method, url), Endpoint(Blob(context, url), context.step))
        endpoint.blob.is_downloaded = True
        return endpoint

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        method_specific_urls = {url for method, url in self.endpoints if method != "GET"}
        for (method, url), endpoint in self.endpoints.items():
            if not endpoint.is_reachable:
                continue
            body = draft.render_body(endpoint.blob)
            body["sources"] = {**body.get("sources", {}), "url": f"step {endpoint.step}"}
            page_method = method if url in method_specific_urls else None
            draft.seed.web.append(
                Page(url=url, method=page_method, status=endpoint.status, headers=endpoint.headers, **body)
            )
